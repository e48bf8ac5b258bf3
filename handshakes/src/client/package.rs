//! A pinned package in one of the registries that clients come from.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    pub registry: Registry,
    pub name: String,
    /// A version, or a tag such as `latest`.
    pub version: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Registry {
    Npm,
    Pypi,
    Go,
}

impl Package {
    /// Reads `NAME@VERSION`, or `NAME==VERSION` as pip writes it.
    pub(super) fn parse(registry: Registry, text: &str) -> Result<Self, String> {
        let split = text.split_once("==").or_else(|| text.rsplit_once('@')).filter(|(name, _)| !name.is_empty());
        let (name, version) =
            split.ok_or_else(|| format!("{text:?} has no version: pin it, as in \"{text}@1.2.3\""))?;
        let (name, version) = (name.trim(), version.trim());
        // An installer would also take an option, a path or a URL, and the name becomes part of a folder's.
        let is_part = |part: &str| {
            part.starts_with(|first: char| first.is_ascii_alphanumeric())
                && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-~[],".contains(letter))
        };
        let scoped = name.strip_prefix('@').filter(|_| registry == Registry::Npm);
        let may_have_parts = scoped.is_some() || registry == Registry::Go;
        if !scoped.unwrap_or(name).split('/').all(is_part) || (name.contains('/') && !may_have_parts) {
            return Err(format!("{name:?} is not the name of a package"));
        }
        if !is_version_or_tag(version) {
            return Err(format!("{version:?} is neither one version nor a tag such as `latest`"));
        }
        Ok(Self { registry, name: name.into(), version: version.into() })
    }
}

impl fmt::Display for Package {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}@{}", self.name, self.version)
    }
}

pub fn is_version_or_tag(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(|character| character.is_ascii_alphanumeric() || ".+-".contains(character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_registry_has_its_spelling() {
        for (registry, text, name) in [
            (Registry::Npm, "@playwright/mcp@0.0.83", "@playwright/mcp"),
            (Registry::Pypi, "browser-use[cli] == 0.13.14", "browser-use[cli]"),
            (Registry::Go, "github.com/go-rod/rod@v0.116.2", "github.com/go-rod/rod"),
        ] {
            assert_eq!(Package::parse(registry, text).unwrap().name, name);
        }
    }

    #[test]
    fn only_one_version_of_a_named_package_is_taken() {
        for text in ["ws", "@a/b", "ws@", "ws@^8", "ws@../x", "ws@file:x", "--global@1", "../ws@1", "user/repo@1"] {
            assert!(Package::parse(Registry::Npm, text).is_err(), "{text}");
        }
    }
}
