//! Which source files of a crate import which, following re-exports to the file that defines each name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

type ModulePath = Vec<String>;

pub struct Imports(BTreeMap<ModulePath, Module>);

struct Module {
    file: PathBuf,
    used: Vec<ModulePath>,
    reexported: Vec<ModulePath>,
}

impl Imports {
    /// `files` are all that are in the crate's folder `src`. Tests are left out.
    pub fn read(src: &Path, files: &[PathBuf]) -> Self {
        let module = |file: &PathBuf| {
            let name = file.strip_prefix(src).unwrap().with_extension("");
            let parts = name.iter().map(|part| part.to_str().unwrap().to_owned());
            let path: ModulePath = parts.filter(|part| part != "mod" && part != "lib").collect();
            (path.clone(), Module::read(file, &path))
        };
        Self(files.iter().filter(|file| !file.ends_with("tests.rs")).map(module).collect())
    }

    /// One circle for each import that closes one.
    pub fn circles(&self) -> Vec<String> {
        let (mut done, mut circles) = (BTreeSet::new(), Vec::new());
        self.0.keys().for_each(|module| self.visit(module, &mut Vec::new(), &mut done, &mut circles));
        circles
    }

    fn visit<'a>(
        &'a self,
        module: &'a ModulePath,
        trail: &mut Vec<&'a ModulePath>,
        done: &mut BTreeSet<&'a ModulePath>,
        circles: &mut Vec<String>,
    ) {
        if let Some(start) = trail.iter().position(|earlier| *earlier == module) {
            let files: Vec<_> = trail[start..].iter().map(|it| self.0[*it].file.display().to_string()).collect();
            return circles.push(files.join(" -> "));
        }
        if done.insert(module) {
            trail.push(module);
            let imported: BTreeSet<_> = self.0[module].used.iter().filter_map(|path| self.definer(path)).collect();
            imported.into_iter().filter(|other| *other != module).for_each(|it| self.visit(it, trail, done, circles));
            trail.pop();
        }
    }

    fn definer(&self, path: &[String]) -> Option<&ModulePath> {
        let (name, module) = (0..=path.len()).rev().find_map(|length| self.0.get_key_value(&path[..length]))?;
        let item = path.get(name.len());
        let is_elsewhere =
            |source: &&ModulePath| !source.starts_with(name) || self.0.contains_key(&source[..=name.len()]);
        match module.reexported.iter().filter(is_elsewhere).find(|source| item.is_some() && source.last() == item) {
            Some(source) => self.definer(source),
            // The root stands for whatever is not of this crate.
            None => Some(name).filter(|name| !name.is_empty()),
        }
    }
}

impl Module {
    fn read(file: &Path, own: &[String]) -> Self {
        let text = std::fs::read_to_string(file).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code = lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        let (mut used, mut reexported) = (Vec::new(), Vec::new());
        for statement in code.split(';').map(|statement| format!("\n{statement}")) {
            let (before, tree) = statement.rsplit_once("use ").unwrap_or_default();
            let start = before.rsplit('\n').next().unwrap_or_default().trim();
            if tree.is_empty() || !(start.is_empty() || start.starts_with("pub")) {
                let words = statement.split(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter));
                used.extend(words.filter(|word| word.contains("::")).map(|word| absolute(own, word)));
            } else {
                let paths = leaves(tree).into_iter().map(|leaf| absolute(own, &leaf));
                // What a file hands on only to its siblings, it uses too.
                if start == "pub" || start == "pub(crate)" { &mut reexported } else { &mut used }.extend(paths);
            }
        }
        Self { file: file.into(), used, reexported }
    }
}

/// The paths in `a::{b, c::{d, e}}`.
fn leaves(tree: &str) -> Vec<String> {
    let (mut prefixes, mut leaves, mut word) = (vec![String::new()], Vec::new(), String::new());
    for letter in tree.chars().chain([',']) {
        let path = || format!("{}{}", prefixes.last().unwrap(), word.trim().split(' ').next().unwrap());
        match letter {
            '{' => prefixes.push(path()),
            ',' | '}' if !word.trim().is_empty() => leaves.push(path()),
            ',' | '}' => {}
            _ => {
                word.push(letter);
                continue;
            }
        }
        word.clear();
        prefixes.truncate(prefixes.len() - usize::from(letter == '}'));
    }
    leaves
}

/// A name that is not of this crate ends up as an item of the module itself, and so is no import.
fn absolute(own: &[String], path: &str) -> ModulePath {
    let mut absolute = own.to_vec();
    for part in path.split("::") {
        match part {
            "crate" => absolute.clear(),
            "super" => drop(absolute.pop()),
            "self" => {}
            name => absolute.push(name.into()),
        }
    }
    absolute
}
