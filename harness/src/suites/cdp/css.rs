//! `cdp::css`: the styles that agents, coverage and DevTools read.

use super::nodes::*;

const ADDED: &str = "CSS.styleSheetAdded";
const SHEET: &str = ".sold { display: none } #order { color: rgb(0, 128, 0) }";

pub fn cases() -> Vec<Case> {
    let cases = [
        required(
            "computed_style_agrees_with_page",
            Schema("CSS.getComputedStyleForNode"),
            "The computed style of an element has the values that getComputedStyle gives.",
            async |tab: &mut Tab| {
                for id in ["order", "sold"] {
                    let style = styles(tab, "CSS.getComputedStyleForNode", id).await?;
                    let display = tab.value_of(&format!("getComputedStyle({id}).display")).await?;
                    find(
                        &format!("the style of #{id}"),
                        &style["computedStyle"],
                        json!({"name": "display", "value": display}),
                    )?;
                }
                Ok(())
            },
        ),
        required(
            "inline_style",
            Schema("CSS.getInlineStylesForNode"),
            "The inline style of an element has the declarations of its style attribute.",
            async |tab: &mut Tab| {
                let style = styles(tab, "CSS.getInlineStylesForNode", "order").await?;
                find(
                    "the inline style",
                    &style["inlineStyle"]["cssProperties"],
                    json!({"name": "width", "value": "120px"}),
                )
                .map(drop)
            },
        ),
        required(
            "matched_rules",
            Schema("CSS.getMatchedStylesForNode"),
            "The rules that match an element include that of the page's style sheet.",
            async |tab: &mut Tab| {
                let style = styles(tab, "CSS.getMatchedStylesForNode", "order").await?;
                find(
                    "matchedCSSRules",
                    &style["matchedCSSRules"],
                    json!({"rule": {"selectorList": {"text": "#order"}}}),
                )
                .map(drop)
            },
        ),
        advisory(
            "fonts_are_named",
            Schema("CSS.getPlatformFontsForNode"),
            "An element with text has a font that drew it.",
            async |tab: &mut Tab| {
                let fonts = styles(tab, "CSS.getPlatformFontsForNode", "title").await?;
                ensure(!items(&fonts["fonts"]).is_empty(), "the heading has no font")
            },
        )
        .needing_layout(),
        required(
            "sheet_has_its_text",
            Schema("CSS.getStyleSheetText"),
            "A style sheet is announced, and its id gives its text.",
            async |tab: &mut Tab| {
                enable(tab).await?;
                // Without this, a server that lacks the method would fail for the event that only serves it.
                tab.attempt_all(vec![("CSS.getStyleSheetText", json!({"styleSheetId": "0"}))]).await?;
                let sheet = json!({"styleSheetId": tab.event(ADDED).await?.params["header"]["styleSheetId"]});
                tab.expect_result("CSS.getStyleSheetText", sheet, json!({"text": SHEET})).await.map(drop)
            },
        ),
        required(
            "rule_usage",
            Schema("CSS.stopRuleUsageTracking"),
            "Coverage has the range of a rule that the page uses.",
            async |tab: &mut Tab| {
                enable(tab).await?;
                tab.act("CSS.startRuleUsageTracking", json!({})).await?;
                tab.remote("getComputedStyle(order).color").await?;
                let usage = tab.call("CSS.stopRuleUsageTracking", json!({})).await?;
                let used = json!({"used": true, "startOffset": SHEET.find('#'), "endOffset": SHEET.len()});
                find("ruleUsage", &usage["ruleUsage"], used).map(drop)
            },
        ),
    ];
    suite("cdp::css", cases)
}

async fn enable(tab: &mut Tab) -> Outcome {
    tab.goto(SHOP).await?;
    tab.enable("DOM").await?;
    tab.enable("CSS").await
}

async fn styles(tab: &mut Tab, method: &str, id: &str) -> Outcome<Value> {
    enable(tab).await?;
    let node = tab.node_id(id).await?;
    tab.call(method, json!({"nodeId": node})).await
}
