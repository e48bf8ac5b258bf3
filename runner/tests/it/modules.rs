//! What `import` loads, and how a host takes part in that.

use std::io;
use std::sync::mpsc;

use debugspec_runner::rquickjs::module::{Declarations, Exports, ModuleDef};
use debugspec_runner::rquickjs::{Ctx, Module, Result};
use libtest_mimic::Trial;

use crate::support::printing;

pub fn trials() -> Vec<Trial> {
    trials![
        imports_of_data_are_never_run,
        a_broken_import_loads_each_module_once,
        a_host_resolves_imports_and_has_native_modules,
    ]
}

fn imports_of_data_are_never_run() {
    let (builder, printed) = printing();
    let source = |url: &str| Ok(if url == "data" { r#"{"__proto__":1}"# } else { "console.log('run')" }.into());
    let host = builder.modules(source).build().unwrap();
    let both = "import data from 'data' with { type: 'json' }; import text from 'code' with { type: 'text' };
        console.log(Object.keys(data), text, (await import('data', { with: { type: 'json' } })).default === data)";
    host.run_module("main", both).unwrap();
    assert_eq!(printed.try_recv().unwrap(), "[ '__proto__' ] console.log('run') true");
    for (attributes, problem) in
        [("type: 'json'", "SyntaxError"), ("type: 'css'", "not supported"), ("a: 'b'", "a: 'b'")]
    {
        let error = host.run_module("main", &format!("import 'code' with {{ {attributes} }}")).unwrap_err();
        assert!(error.to_string().contains(problem), "{error}");
    }
    assert!(printed.try_iter().all(|line| line != "run"));
}

fn a_broken_import_loads_each_module_once() {
    const DEPTH: usize = 16;
    let (load, loads) = mpsc::channel();
    let chain = move |url: &str| {
        load.send(()).unwrap();
        Ok(if url.len() < DEPTH { format!("import '{url}x'") } else { "let let".into() })
    };
    let error = printing().0.modules(chain).build().unwrap().run_module("main", "import 'x'").unwrap_err();
    assert!(error.to_string().contains("SyntaxError") && error.to_string().contains(&"x".repeat(DEPTH)), "{error}");
    assert_eq!(loads.try_iter().count(), DEPTH);
}

struct Physics;

impl ModuleDef for Physics {
    fn declare(declarations: &Declarations) -> Result<()> {
        declarations.declare("gravity").map(drop)
    }

    fn evaluate<'js>(_: &Ctx<'js>, exports: &Exports<'js>) -> Result<()> {
        exports.export("gravity", 9.81).map(drop)
    }
}

fn a_host_resolves_imports_and_has_native_modules() {
    let (builder, printed) = printing();
    let resolve = |base: &str, name: &str| match name {
        "physics" => Ok("game:physics".into()),
        "secret" => Err(io::Error::other("not for scripts")),
        _ => Ok(format!("{base}/{name}.js")),
    };
    let host = builder.resolver(resolve).modules(|url| Ok(format!("export default {url:?}"))).build().unwrap();
    host.with(|ctx| Module::declare_def::<Physics, _>(ctx, "game:physics").map(drop)).unwrap();
    host.run_module("main", "import { gravity } from 'physics'; import a from 'a'; console.log(gravity, a)").unwrap();
    assert_eq!(printed.try_recv().unwrap(), "9.81 main/a.js");
    let error = host.run_module("other", "import 'secret'").unwrap_err().to_string();
    assert!(error.contains("Cannot resolve 'secret' from 'other': not for scripts"), "{error}");
}
