//! `--html`, `debugspec report`, and the catalogue of cases.

mod catalogue;
mod merging;
mod page;
mod stored;

use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    [catalogue::trials(), merging::trials(), page::trials()].into_iter().flatten().collect()
}
