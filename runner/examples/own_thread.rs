//! An engine on a thread that the library owns. Each line of standard input is posted to it as a script.
//!
//! Run it, open `chrome://inspect`, and type `debugger` or `console.log(twice(21))`.

use std::net::Ipv4Addr;
use std::sync::mpsc;

use debugspec_runner::Target;
use debugspec_runner::cdp::{Inspector, Server};
use debugspec_runner::rquickjs::prelude::Func;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let target = Target::builder().title("calculator").spawn()?;
    target.post(|host| {
        host.with(|ctx| ctx.globals().set("twice", Func::from(|n: f64| n * 2.0))).expect("a fresh engine")
    });

    let inspector = Inspector::new();
    inspector.add(&target);
    let server = Server::bind((Ipv4Addr::LOCALHOST, 9229), &inspector)?;
    println!("Debug it at {}", server.url(&target));

    for (number, line) in std::io::stdin().lines().enumerate() {
        let (line, (finish, finished)) = (line?, mpsc::channel());
        target.post(move |host| _ = finish.send(host.run_script(&format!("file:///line{number}.js"), &line)));
        // An uncaught error has been printed already.
        _ = finished.recv()?;
    }
    Ok(())
}
