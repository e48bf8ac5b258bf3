//! Makes a script of the code that `eval`, `new Function` or the host evaluates, and reports rejections as they begin.

use std::rc::Weak;

use super::raw::{self, Eval, Goal, Js};
use super::{Engine, Form};

pub(super) struct Traps(pub Weak<Engine>);

impl raw::Traps for Traps {
    fn evaluate(&self, source: String, filename: &str, eval: Eval) -> Option<rquickjs::Result<Js>> {
        let engine = self.0.upgrade().filter(|engine| !engine.raw().take_own_eval() && engine.has_probes())?;
        Some(match engine.compile_for(Goal::Eval(eval), filename, source, Form::Script, None) {
            Ok(program) => engine.raw().run_eval(&program.compiled, eval),
            Err(rejected) => Err(engine.realm.throw(rejected.thrown)),
        })
    }

    fn rejecting(&self, promise: Js, reason: Js) {
        if let Some((hooks, engine)) = self.0.upgrade().and_then(|engine| Some((engine.hooks.upgrade()?, engine))) {
            hooks.rejecting(engine.realm.wrap(promise), engine.realm.wrap(reason));
        }
    }
}
