//! The comments of a TOML list of tables, which have to outlive the tables that they stand in.

use toml_edit::{Decor, DocumentMut, Item, RawString, Table, Value};

/// Takes the tables under `key` out, however they are written, and gives the comments that belong to none of them.
pub fn take_tables(document: &mut DocumentMut, key: &str) -> (Vec<Table>, String) {
    match document.remove_entry(key) {
        Some((_, Item::ArrayOfTables(tables))) => (tables.into_iter().collect(), String::new()),
        Some((key, Item::Value(Value::Array(array)))) => {
            let mut before = in_decor(key.leaf_decor());
            let tables = array.iter().filter_map(Value::as_inline_table).map(|inline| {
                let mut table = inline.clone().into_table();
                let within = inline.iter().map(|(name, value)| in_pair(inline.key(name), Some(value)));
                let comments = std::mem::take(&mut before) + &in_decor(inline.decor()) + &within.collect::<String>();
                table.decor_mut().set_prefix(format!("\n{comments}{}", only_comments(Some(inline.trailing()))));
                table
            });
            let tables = tables.collect();
            (tables, before + &only_comments(Some(array.trailing())) + &in_decor(array.decor()))
        }
        _ => Default::default(),
    }
}

/// Those above a table and within it, one on each line.
pub fn of(table: &Table) -> String {
    let within = table.iter().map(|(name, item)| in_pair(table.key(name), item.as_value()));
    in_decor(table.decor()) + &within.collect::<String>()
}

/// Puts `comments` above a table, apart from any of its own.
pub fn put_above(table: &mut Table, comments: &str) {
    if !comments.is_empty() {
        let own = table.decor().prefix().and_then(RawString::as_str).unwrap_or_default().trim_start().to_owned();
        table.decor_mut().set_prefix(format!("\n{comments}\n{own}"));
    }
}

pub fn put_at_end(document: &mut DocumentMut, comments: &str) {
    if !comments.is_empty() {
        document.set_trailing(format!("\n{comments}{}", document.trailing().as_str().unwrap_or_default()));
    }
}

fn in_pair(key: Option<&toml_edit::Key>, value: Option<&Value>) -> String {
    key.map(toml_edit::Key::leaf_decor).into_iter().chain(value.map(Value::decor)).map(in_decor).collect()
}

fn in_decor(decor: &Decor) -> String {
    only_comments(decor.prefix()) + &only_comments(decor.suffix())
}

fn only_comments(space: Option<&RawString>) -> String {
    let lines = space.and_then(RawString::as_str).unwrap_or_default().lines().map(str::trim);
    lines.filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).collect()
}
