//! Variables with many items.

use serde_json::{Value, json};

use super::super::fixtures::Ready;
use crate::case::Source::{Client, Schema};
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, advisory, required};
use crate::protocols::dap::Peer;
use crate::protocols::dap::inspection::expect_shown;
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "variable_paging",
            Schema("VariablesArguments.start"),
            "Where a variable says how many items it has, that is right, and start and count give that part of them.",
            async |Ready(peer): &mut Ready| {
                let (list, _) = counted_list(peer).await?;
                expect_shown(
                    "indexedVariables",
                    &list["indexedVariables"].to_string().into(),
                    &peer.first_value(Mark::List)?.1,
                )?;
                let (first, later) = (page(peer, &list, 0, 30).await?, page(peer, &list, 20, 10).await?);
                ensure(first.len() == 30, format!("30 items were asked for, and {} came", first.len()))?;
                expect("the 10 items from 20", &later.into(), first[20..].into())
            },
        ),
        required(
            "last_page_of_variables",
            Client("VS Code, which opens a long list in parts of 100"),
            "The last part of a list has its last items.",
            async |Ready(peer): &mut Ready| {
                let (list, length) = counted_list(peer).await?;
                let (last, more) = (page(peer, &list, length - 5, 5).await?, page(peer, &list, length - 10, 10).await?);
                ensure(more.len() == 10, format!("the last 10 items were asked for, and {} came", more.len()))?;
                expect("the last 5 items", &last.into(), more[5..].into())
            },
        ),
        advisory(
            "variables_past_the_end",
            Schema("VariablesArguments.start"),
            "A part of a list that reaches past its end has only the items that there are.",
            async |Ready(peer): &mut Ready| {
                let (list, length) = counted_list(peer).await?;
                for (start, wanted) in [(length - 5, 5), (length + 5, 0)] {
                    let count = page(peer, &list, start, 20).await?.len();
                    ensure(count == wanted, format!("from item {start} of {length}, {count} came"))?;
                }
                Ok(())
            },
        )
        .may_crash(),
        required(
            "named_filter",
            Client("VS Code, which shows the named parts of a list above its items"),
            "With the filter `named`, a list gives none of its items.",
            async |Ready(peer): &mut Ready| {
                let (list, _) = counted_list(peer).await?;
                let items = page(peer, &list, 0, 10).await?;
                let arguments = json!({"variablesReference": list["variablesReference"], "filter": "named"});
                let named = peer.list("variables", arguments, "variables").await?;
                let item = named.iter().find(|it| items.contains(&json!([it["name"], it["value"]])));
                item.map_or(Ok(()), |item| Err(Stop::failed(format!("the item {} is among them", item["name"]))))
            },
        ),
        required(
            "list_without_paging",
            Schema("VariablesArguments.count"),
            "A list that is asked for with no start and no count gives items, each under a name of its own.",
            async |Ready(peer): &mut Ready| {
                let list = list(peer).await?;
                if list["variablesReference"] == 0 {
                    return Err(Stop::unsupported("the list has no reference"));
                }
                let items: Vec<_> = peer.children(&list).await?.iter().filter(is_item).cloned().collect();
                ensure(!items.is_empty(), "the list has no item")?;
                let is_repeat = |(at, item): &(usize, &Value)| items[..*at].iter().any(|it| it["name"] == item["name"]);
                let repeat = items.iter().take(500).enumerate().find(is_repeat);
                repeat.map_or(Ok(()), |(_, item)| Err(Stop::failed(format!("two items are named {}", item["name"]))))
            },
        ),
    ]
}

async fn list(peer: &mut Peer) -> Outcome<Value> {
    peer.run_to(&[Mark::List]).await?;
    let (frame, (name, _)) = (peer.top_frame().await?, peer.first_value(Mark::List)?);
    Ok(peer.variable(&frame, &name).await?.0)
}

/// With the length that its marker gives.
async fn counted_list(peer: &mut Peer) -> Outcome<(Value, usize)> {
    let (list, length) = (list(peer).await?, peer.first_value(Mark::List)?.1.parse().ok().filter(|it| *it >= 50));
    if list["indexedVariables"].as_i64().unwrap_or(0) == 0 {
        return Err(Stop::unsupported("the adapter does not give the number of items"));
    }
    Ok((list, length.ok_or_else(|| Stop::unsupported("the `list` marker gives no length of 50 or more"))?))
}

/// The names and values of a part of a list.
async fn page(peer: &mut Peer, list: &Value, start: usize, count: usize) -> Outcome<Vec<Value>> {
    let arguments =
        json!({"variablesReference": list["variablesReference"], "filter": "indexed", "start": start, "count": count});
    let items = peer.list("variables", arguments, "variables").await?;
    Ok(items.iter().filter(is_item).map(|item| json!([item["name"], item["value"]])).collect())
}

/// Some adapters add a part such as a prototype to whatever is asked for, which does no harm.
fn is_item(variable: &&Value) -> bool {
    variable["name"].as_str().is_none_or(|name| name.contains(|letter: char| letter.is_ascii_digit()))
}
