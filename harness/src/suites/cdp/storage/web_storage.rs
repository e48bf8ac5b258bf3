//! Local storage, and the key under which a page's data is kept.

use crate::suites::cdp::profile::Profile;
use crate::suites::cdp::tab::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "origin_is_cleared",
            Schema("Storage.clearDataForOrigin"),
            "Clearing an origin's local storage empties it for the page.",
            async |tab: &mut Profile| {
                let origin = store(tab).await?;
                tab.act("Storage.clearDataForOrigin", json!({"origin": origin, "storageTypes": "local_storage"}))
                    .await?;
                tab.await_effect("Storage.clearDataForOrigin", "localStorage.getItem('debugspec')", Value::Null).await
            },
        ),
        required(
            "items_are_listed",
            Schema("DOMStorage.getDOMStorageItems"),
            "What a script has put into local storage is listed.",
            async |tab: &mut Profile| {
                let storage = json!({"storageId": {"securityOrigin": store(tab).await?, "isLocalStorage": true}});
                let listed = tab.call("DOMStorage.getDOMStorageItems", storage).await?;
                find("the entries", &listed["entries"], json!(["debugspec", "tea"])).map(drop)
            },
        ),
        required(
            "item_is_set",
            Schema("DOMStorage.setDOMStorageItem"),
            "An item that the client sets is there for the page.",
            async |tab: &mut Profile| {
                let storage = json!({"securityOrigin": store(tab).await?, "isLocalStorage": true});
                tab.act(
                    "DOMStorage.setDOMStorageItem",
                    json!({"storageId": storage, "key": "debugspec", "value": "chai"}),
                )
                .await?;
                tab.await_effect("DOMStorage.setDOMStorageItem", "localStorage.getItem('debugspec')", json!("chai"))
                    .await
            },
        ),
        required(
            "frame_has_a_storage_key",
            Schema("Storage.getStorageKey"),
            "The storage key of a frame holds its origin.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                let frame = json!({"frameId": tab.frame});
                let key = tab.call("Storage.getStorageKey", frame).await?;
                expect_text("the storage key", &key["storageKey"], tab.url("/").trim_end_matches('/'))
            },
        ),
    ]
}

/// Stores an item, and gives the origin that it is under.
async fn store(tab: &mut Tab) -> Outcome<Value> {
    tab.goto("/second.html").await?;
    tab.need_global("localStorage").await?;
    tab.value_of("localStorage.setItem('debugspec', 'tea'); location.origin").await
}
