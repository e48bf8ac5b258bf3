//! Whether a server answers at all. One that does not fails every case, and no list of known failures excuses that.

use crate::case::context::Cx;
use crate::case::outcome::Stop;

/// The name of the case that runs whatever the filter, so that a server which refuses everything never passes.
pub const ANSWERS_SOMETHING: &str = "server::answers_something";

/// The server is asked once in a run. One that cannot even be started is left to the cases, which end in an error.
pub async fn is_dead(cx: &Cx) -> bool {
    let ask = async {
        let asked = cx
            .attempt("the first request", async |cx| cx.run().settings.target.protocol.dialect().answers(&cx).await)
            .await;
        matches!(asked.value, Err(Stop::Failed(_)))
    };
    cx.shared("is dead", ask).await.is_ok_and(|is_dead| *is_dead)
}
