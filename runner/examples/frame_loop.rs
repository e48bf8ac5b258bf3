//! A host that owns the engine's thread, as a game does: it calls a script and pumps once in each frame.
//!
//! Run it, open `chrome://inspect`, and set a breakpoint in `update`. An argument limits the number of frames.

use std::net::Ipv4Addr;
use std::time::Duration;

use debugspec_runner::Target;
use debugspec_runner::cdp::{Inspector, Server};
use debugspec_runner::rquickjs::Function;

const GAME: &str = "let height = 100, speed = 0;
function update(seconds) {
  speed = height > 0 ? speed - 9.8 * seconds : Math.abs(speed);
  height += speed * seconds;
  return height;
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let frames = std::env::args().nth(1).map_or(Ok(u64::MAX), |frames| frames.parse())?;
    let mut host = Target::builder().title("game").budget(Duration::from_secs(1)).build()?;
    let inspector = Inspector::new();
    inspector.add(host.target());
    let server = Server::bind((Ipv4Addr::LOCALHOST, 9229), &inspector)?;
    println!("Debug it at {}", server.url(host.target()));

    host.run_script("file:///game.js", GAME)?;
    for frame in 0..frames {
        // A breakpoint holds the frame here, until the debugger resumes or goes away.
        let height: f64 = host.with(|ctx| ctx.globals().get::<_, Function>("update")?.call((1.0 / 60.0,)))?;
        if frame % 60 == 0 {
            println!("height {height:.1}");
        }
        host.pump();
        std::thread::sleep(Duration::from_millis(16));
    }
    Ok(())
}
