//! Buttons, moves and the wheel.

use super::pad::PAGE;
use crate::suites::cdp::tab::*;

const MOUSE: &str = "Input.dispatchMouseEvent";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "click_has_its_events",
            Schema(MOUSE),
            "A press and a release give trusted pointer and mouse events in order, on the element at that point.",
            async |tab: &mut Tab| {
                click_on(tab, "pad", json!({})).await?;
                let expected =
                    ["pointerdown", "mousedown", "pointerup", "mouseup", "click"].map(|it| format!("{it} pad true"));
                let seen = "seen('pointerdown mousedown pointerup mouseup click', 'type', 'target', 'isTrusted')";
                tab.expect_effect(MOUSE, seen, json!(expected)).await
            },
        ),
        required(
            "click_has_point_and_modifiers",
            Schema(MOUSE),
            "A click has the coordinates and the modifier keys that were sent.",
            async |tab: &mut Tab| {
                let point = click_on(tab, "pad", json!({"modifiers": 8 | 1})).await?;
                tab.expect_effect(MOUSE, "seen('click', 'shiftKey', 'altKey', 'ctrlKey')", json!(["true true false"]))
                    .await?;
                let seen = tab.value_of("['clientX', 'clientY'].map(axis => Number(seen('click', axis)))").await?;
                expect_near("the point that was sent", &json!([point["x"], point["y"]]), &seen)
            },
        ),
        required(
            "move_hovers",
            Schema(MOUSE),
            "A move gives mouseover and mousemove on the element at that point, and no click.",
            async |tab: &mut Tab| {
                tab.goto(PAGE).await?;
                let point = tab.middle_of("bin").await?;
                tab.mouse("mouseMoved", &point, json!({"button": "none"})).await?;
                let seen = "['mouseover', 'mousemove', 'click'].map(type => seen(type, 'target').includes('bin'))";
                tab.await_effect(MOUSE, seen, json!([true, true, false])).await
            },
        ),
        required(
            "double_click",
            Schema(MOUSE),
            "A second click with a clickCount of 2 gives dblclick.",
            async |tab: &mut Tab| {
                let point = click_on(tab, "pad", json!({})).await?;
                tab.click(&point, json!({"clickCount": 2})).await?;
                tab.expect_effect(
                    MOUSE,
                    "seen('click dblclick', 'type', 'detail')",
                    json!(["click 1", "click 2", "dblclick 2"]),
                )
                .await
            },
        ),
        advisory(
            "triple_click_selects_field",
            Client("users of Puppeteer clear a field by a click with a count of 3, and then type"),
            "A third click selects all the text of a field.",
            async |tab: &mut Tab| {
                tab.goto(PAGE).await?;
                tab.remote("first.value = 'green tea'").await?;
                let point = tab.middle_of("first").await?;
                for count in 1..=3 {
                    tab.click(&point, json!({"clickCount": count})).await?;
                }
                tab.expect_effect(MOUSE, "[first.selectionStart, first.selectionEnd]", json!([0, 9])).await
            },
        )
        .about(MOUSE),
        required(
            "right_button",
            Schema(MOUSE),
            "The right button gives contextmenu, and no click.",
            async |tab: &mut Tab| {
                click_on(tab, "pad", json!({"button": "right", "buttons": 2})).await?;
                tab.await_effect(
                    MOUSE,
                    "seen('mousedown contextmenu click', 'type', 'button')",
                    json!(["mousedown 2", "contextmenu 2"]),
                )
                .await
            },
        ),
        required(
            "click_has_default_actions",
            Schema(MOUSE),
            "A click focuses a field, checks a box, and submits a form by its button.",
            async |tab: &mut Tab| {
                tab.goto(PAGE).await?;
                tab.remote("form.querySelector('button').id = 'send'").await?;
                for (id, expression, expected) in [
                    ("second", "document.activeElement.id", json!("second")),
                    ("milk", "[milk.checked, seen('input', 'target')]", json!([true, ["milk"]])),
                    ("send", "seen('submit', 'target')", json!(["form"])),
                ] {
                    let point = tab.middle_of(id).await?;
                    tab.click(&point, json!({})).await?;
                    tab.expect_effect(MOUSE, expression, expected).await?;
                }
                Ok(())
            },
        ),
        required(
            "click_follows_link",
            Schema(MOUSE),
            "A click on a link navigates, and the navigation is reported.",
            async |tab: &mut Tab| {
                tab.goto(PAGE).await?;
                let point = tab.middle_of("more").await?;
                tab.forget_events().await?;
                tab.click(&point, json!({})).await?;
                tab.loaded().await.map_err(|stop| stop.at("after a click on a link"))?;
                tab.expect_effect(MOUSE, "document.title", json!("Second")).await
            },
        ),
        required("click_changes_url_within_document", Client("a click in a single-page application is awaited by this event"),
"A click on a link to a fragment, and one whose listener calls history.pushState, are each reported with the URL.",
async |tab: &mut Tab| {
tab.goto(PAGE).await?;
tab.remote("more.href = '#part'; milk.onclick = () => history.pushState(null, '', '/pushed')").await?;
for (id, path) in [("more", "/cases/input.html#part"), ("milk", "/pushed")] {
let (point, url) = (tab.middle_of(id).await?, tab.url(path));
tab.click(&point, json!({})).await?;
tab.event_where("Page.navigatedWithinDocument", |it| it["url"] == url).await.map_err(|stop| stop.at(path))?;
}
Ok(())
},
).about("Page.navigatedWithinDocument"),
required("wheel_has_its_event",
            Schema(MOUSE),
            "A turn of the wheel gives a wheel event with its deltas.",
            async |tab: &mut Tab| {
                turn_wheel(tab).await?;
                tab.await_effect(MOUSE, "seen('wheel', 'deltaX', 'deltaY')", json!(["0 200"])).await
            },
        ),
        advisory("wheel_scrolls", Schema(MOUSE), "A turn of the wheel scrolls the page.", async |tab: &mut Tab| {
            turn_wheel(tab).await?;
            tab.await_effect(MOUSE, "scrollY", json!(200)).await
        })
        .needing_layout(),
    ]
}

/// Gives the point.
async fn click_on(tab: &mut Tab, id: &str, options: Value) -> Outcome<Value> {
    tab.goto(PAGE).await?;
    let point = tab.middle_of(id).await?;
    tab.click(&point, options).await.map(|()| point)
}

async fn turn_wheel(tab: &mut Tab) -> Outcome {
    tab.goto(PAGE).await?;
    tab.await_frame().await?;
    let point = tab.middle_of("pad").await?;
    tab.mouse("mouseWheel", &point, json!({"deltaX": 0, "deltaY": 200})).await
}
