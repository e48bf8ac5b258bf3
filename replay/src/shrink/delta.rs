//! Delta debugging.

/// Removes ever shorter runs of `items`, the last ones first, for as long as what is left `stands`.
pub async fn remove_while<T: Clone, E>(
    mut items: Vec<T>,
    mut stands: impl AsyncFnMut(&[T]) -> Result<bool, E>,
) -> Result<Vec<T>, E> {
    let mut size = items.len().div_ceil(2);
    while size > 0 {
        let mut end = items.len();
        while end > 0 {
            let start = end.saturating_sub(size);
            let rest = [&items[..start], &items[end..]].concat();
            if stands(&rest).await? {
                items = rest;
            }
            end = start;
        }
        size = if size == 1 { 0 } else { size.div_ceil(2).min(items.len()) };
    }
    Ok(items)
}
