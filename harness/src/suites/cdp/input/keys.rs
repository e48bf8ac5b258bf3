//! Keys and inserted text.

use super::pad::PAGE;
use crate::suites::cdp::tab::*;

const KEY: &str = "Input.dispatchKeyEvent";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "key_has_its_events",
            Schema(KEY),
            "A key gives keydown, input and keyup on the focused field, with its key and code.",
            async |tab: &mut Tab| {
                focus(tab, "first", "").await?;
                press(tab, letter()).await?;
                let expected = json!(["keydown first a KeyA", "input first  ", "keyup first a KeyA"]);
                tab.expect_effect(KEY, "seen('keydown input keyup', 'type', 'target', 'key', 'code')", expected).await
            },
        ),
        required(
            "key_has_its_details",
            Schema(KEY),
            "A key event has the modifiers, key code, location and repeat that were sent.",
            async |tab: &mut Tab| {
                focus(tab, "first", "").await?;
                let details = json!({"modifiers": 2 | 8, "location": 2, "autoRepeat": true});
                press(tab, merged(named("Shift", 16), details)).await?;
                let seen = "seen('keydown', 'ctrlKey', 'shiftKey', 'altKey', 'keyCode', 'location', 'repeat')";
                tab.expect_effect(KEY, seen, json!(["true true false 16 2 true"])).await
            },
        ),
        required(
            "char_event_types_once",
            Client("chromedp sends a key as keyDown without text, char and keyUp"),
            "A key that goes down without text, and is followed by a char event, types its character once.",
            async |tab: &mut Tab| {
                focus(tab, "first", "").await?;
                let key = json!({"key": "a", "code": "KeyA", "windowsVirtualKeyCode": 65, "nativeVirtualKeyCode": 65});
                for event in
                    [json!({"type": "keyDown"}), merged(letter(), json!({"type": "char"})), json!({"type": "keyUp"})]
                {
                    tab.act(KEY, merged(key.clone(), event)).await?;
                }
                tab.expect_effect(KEY, "first.value", json!("a")).await
            },
        )
        .about(KEY),
        required(
            "awkward_characters_are_typed",
            Schema(KEY),
            "Quotes, backslashes and other characters that have a meaning in scripts or HTML are typed as they are, by keys and as text.",
            async |tab: &mut Tab| {
                const TEXT: &str = "'\"\\`$<& ü";
                focus(tab, "first", "").await?;
                for character in TEXT.chars() {
                    tab.act(KEY, json!({"type": "keyDown", "key": character, "text": character})).await?;
                }
                let keys: Vec<_> = TEXT.chars().collect();
                tab.expect_effect(KEY, "[first.value, seen('keydown', 'key')]", json!([TEXT, keys])).await?;
                tab.act("Input.insertText", json!({"text": TEXT})).await?;
                tab.expect_effect("Input.insertText", "first.value", json!(TEXT.repeat(2))).await
            },
        ),
        required(
            "cancelled_key_types_nothing",
            Schema(KEY),
            "A key whose keydown the page cancels is not typed.",
            async |tab: &mut Tab| {
                focus(tab, "first", "").await?;
                tab.remote("first.onkeydown = event => event.preventDefault()").await?;
                press(tab, letter()).await?;
                tab.expect_effect(KEY, "[first.value, seen('keydown', 'key')]", json!(["", ["a"]])).await
            },
        ),
        required(
            "editing_keys",
            Client("Puppeteer and Playwright send keys without text as rawKeyDown, and clear fields with them"),
            "Backspace and Delete remove a character, and the arrows move the caret.",
            async |tab: &mut Tab| {
                focus(tab, "first", "teapot").await?;
                for (key, code, value) in
                    [("Backspace", 8, "teapo"), ("ArrowLeft", 37, "teapo"), ("Delete", 46, "teap")]
                {
                    press(tab, named(key, code)).await?;
                    tab.expect_effect(KEY, "first.value", json!(value)).await.map_err(|stop| stop.at(key))?;
                }
                Ok(())
            },
        )
        .about(KEY),
        required(
            "keys_act_on_selection",
            Client("users of Puppeteer and Playwright clear a field by selecting its text and pressing Backspace"),
            "Backspace removes the selection, a typed key replaces it, and with none the key goes in at the caret.",
            async |tab: &mut Tab| {
                focus(tab, "first", "teapot").await?;
                for (range, key, value) in
                    [("0, 3", named("Backspace", 8), "pot"), ("1, 2", letter(), "pat"), ("0, 0", letter(), "apat")]
                {
                    tab.remote(&format!("first.setSelectionRange({range})")).await?;
                    press(tab, key).await?;
                    tab.expect_effect(KEY, "first.value", json!(value)).await?;
                }
                Ok(())
            },
        )
        .about(KEY),
        required(
            "enter_submits_or_breaks_line",
            Schema(KEY),
            "Enter submits the form of a field once, and starts a new line in a text area.",
            async |tab: &mut Tab| {
                let enter = merged(named("Enter", 13), json!({"text": "\r", "unmodifiedText": "\r"}));
                focus(tab, "first", "tea").await?;
                press(tab, enter.clone()).await?;
                tab.expect_effect(KEY, "[first.value, seen('submit', 'target')]", json!(["tea", ["form"]])).await?;
                tab.remote("notes.focus()").await?;
                press(tab, enter).await?;
                tab.expect_effect(KEY, "notes.value", json!("\n")).await
            },
        ),
        required(
            "tab_moves_focus",
            Schema(KEY),
            "Tab moves the focus to the next field, and with Shift back.",
            async |tab: &mut Tab| {
                focus(tab, "first", "").await?;
                for (modifiers, id) in [(0, "second"), (8, "first")] {
                    press(tab, merged(named("Tab", 9), json!({"modifiers": modifiers}))).await?;
                    tab.expect_effect(KEY, "document.activeElement.id", json!(id)).await?;
                }
                Ok(())
            },
        ),
        advisory(
            "editing_command",
            Client("on macOS, Playwright sends the shortcut for selecting all with its editing command"),
            "The editing commands of a key are carried out.",
            async |tab: &mut Tab| {
                focus(tab, "first", "tea").await?;
                press(tab, merged(named("F13", 124), json!({"commands": ["selectAll"]}))).await?;
                tab.expect_effect(KEY, "[first.selectionStart, first.selectionEnd]", json!([0, 3])).await
            },
        )
        .about(KEY),
        required(
            "inserted_text_replaces_selection",
            Client("Playwright's fill selects what a field holds, and inserts the new text"),
            "Inserted text replaces the selection, with an input event and no key events.",
            async |tab: &mut Tab| {
                for id in ["first", "notes"] {
                    focus(tab, id, "coffee").await?;
                    tab.remote(&format!("{id}.select()")).await?;
                    tab.act("Input.insertText", json!({"text": "tea"})).await?;
                    let seen = format!("[{id}.value, seen('keydown input', 'type')]");
                    tab.expect_effect("Input.insertText", &seen, json!(["tea", ["input"]])).await?;
                }
                Ok(())
            },
        )
        .about("Input.insertText"),
    ]
}

/// Loads the page, and puts the caret after `value` in a field.
async fn focus(tab: &mut Tab, id: &str, value: &str) -> Outcome {
    tab.goto(PAGE).await?;
    let end = value.len();
    tab.remote(&format!("{id}.focus(); {id}.value = '{value}'; {id}.setSelectionRange({end}, {end})")).await.map(drop)
}

async fn press(tab: &mut Tab, key: Value) -> Outcome {
    let down = if key["text"].is_null() { "rawKeyDown" } else { "keyDown" };
    tab.act(KEY, merged(key.clone(), json!({"type": down}))).await?;
    let [name, code, number] = ["key", "code", "windowsVirtualKeyCode"].map(|field| &key[field]);
    tab.act(KEY, json!({"type": "keyUp", "key": name, "code": code, "windowsVirtualKeyCode": number})).await
}

fn letter() -> Value {
    json!({"key": "a", "code": "KeyA", "windowsVirtualKeyCode": 65, "text": "a", "unmodifiedText": "a"})
}

fn named(key: &str, number: u8) -> Value {
    json!({"key": key, "code": key, "windowsVirtualKeyCode": number})
}
