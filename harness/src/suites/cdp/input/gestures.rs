//! Dragging and touching.

use super::pad::PAGE;
use crate::suites::cdp::tab::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "held_button_is_in_moves",
            Schema("Input.dispatchMouseEvent"),
            "A move between a press and a release has the button held, and the release is where the mouse went.",
            async |tab: &mut Tab| {
                let bin = pull(tab, "pad").await?;
                tab.mouse("mouseReleased", &bin, json!({"button": "left", "buttons": 0, "clickCount": 1})).await?;
                let seen =
                    "[seen('mousemove', 'target', 'buttons').includes('bin 1'), seen('mousedown mouseup', 'target')]";
                tab.await_effect("Input.dispatchMouseEvent", seen, json!([true, ["pad", "bin"]])).await
            },
        ),
        advisory(
            "drag_is_intercepted",
            Schema("Input.setInterceptDrags"),
            "With interception on, pulling a draggable element reports the data of the drag.",
            async |tab: &mut Tab| {
                tab.act("Input.setInterceptDrags", json!({"enabled": true})).await?;
                pull(tab, "leaf").await?;
                let drag = tab.event("Input.dragIntercepted").await?.params;
                find("the drag", &drag["data"]["items"], json!({"mimeType": "text/plain", "data": "leaf"})).map(drop)
            },
        )
        .needing_layout(),
        required(
            "drop_has_its_data",
            Schema("Input.dispatchDragEvent"),
            "A drag that enters an element and is dropped there gives the page its data.",
            async |tab: &mut Tab| {
                tab.goto(PAGE).await?;
                tab.await_frame().await?;
                let data = json!({"items": [{"mimeType": "text/plain", "data": "leaf"}], "dragOperationsMask": 1});
                let drag = merged(tab.middle_of("bin").await?, json!({"data": data}));
                for kind in ["dragEnter", "dragOver", "drop"] {
                    tab.act("Input.dispatchDragEvent", merged(drag.clone(), json!({"type": kind}))).await?;
                }
                let seen = "[globalThis.dropped, seen('drop', 'target')]";
                tab.await_effect("Input.dispatchDragEvent", seen, json!(["leaf", ["bin"]])).await
            },
        ),
        required(
            "touch_has_its_events",
            Schema("Input.dispatchTouchEvent"),
            "A touch gives touchstart and touchend on the element at that point.",
            async |tab: &mut Tab| {
                tab.goto(PAGE).await?;
                tab.await_frame().await?;
                let point = tab.middle_of("pad").await?;
                for (kind, points) in [("touchStart", json!([point])), ("touchEnd", json!([]))] {
                    tab.act("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": points, "modifiers": 0}))
                        .await?;
                }
                let seen = "seen('touchstart touchend', 'type', 'target')";
                tab.await_effect("Input.dispatchTouchEvent", seen, json!(["touchstart pad", "touchend pad"])).await
            },
        ),
    ]
}

/// Presses the mouse on an element and moves it to the bin, whose point it gives.
async fn pull(tab: &mut Tab, id: &str) -> Outcome<Value> {
    tab.goto(PAGE).await?;
    let (start, bin) = (tab.middle_of(id).await?, tab.middle_of("bin").await?);
    let held = json!({"button": "left", "buttons": 1});
    tab.mouse("mousePressed", &start, merged(held.clone(), json!({"clickCount": 1}))).await?;
    tab.mouse("mouseMoved", &bin, held).await.map(|()| bin)
}
