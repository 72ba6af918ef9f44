//! Where a client looks for its files. Paths match in any letter case, and in any folder of the
//! tree.

use crate::source::fold;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    Definition,
    Settings,
    /// Settings that also say where definitions are.
    Manifest,
    /// Variables, in the form of a `.env` file.
    Environment,
    /// The same, in a file that the project's own programs read too.
    SharedEnvironment,
}

#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// Definitions with this extension, directly in this folder.
    Folder(&'static str, &'static str),
    /// The same, in its subfolders too.
    Tree(&'static str, &'static str),
    File(&'static str, Purpose),
    /// Definitions whose name ends so, wherever they are. Any firmer claim to the file wins.
    Named(&'static str),
}

/// How a path fits a place.
pub(super) struct Fit<'p> {
    /// The folder of the project that the place is in.
    pub project: &'p str,
    /// For a definition, its path inside the place, less the extension.
    pub name: &'p str,
    pub is_miscased: bool,
}

impl Place {
    pub fn purpose(self) -> Purpose {
        match self {
            Self::File(_, purpose) => purpose,
            _ => Purpose::Definition,
        }
    }

    /// From the top of a project; or for `Named`, the end of the name.
    pub fn path(self) -> &'static str {
        match self {
            Self::Folder(path, _)
            | Self::Tree(path, _)
            | Self::File(path, _)
            | Self::Named(path) => path,
        }
    }

    pub fn folder(self) -> Option<&'static str> {
        matches!(self, Self::Folder(..) | Self::Tree(..)).then(|| self.path())
    }

    pub(super) fn fit(self, path: &str) -> Option<Fit<'_>> {
        match self {
            Self::File(tail, _) => ends_in(path, tail),
            Self::Folder(folder, extension) => {
                under(path, folder, extension, |name| !name.contains('/'))
            }
            Self::Tree(folder, extension) => under(path, folder, extension, |_| true),
            Self::Named(end) => named(path, end),
        }
    }
}

fn ends_in<'p>(path: &'p str, tail: &str) -> Option<Fit<'p>> {
    let cut = path
        .rmatch_indices('/')
        .nth(tail.matches('/').count())
        .map_or(0, |(slash, _)| slash + 1);
    let (project, found) = path.split_at(cut);
    let fit = Fit {
        project: project.trim_end_matches('/'),
        name: "",
        is_miscased: found != tail,
    };
    is_same_name(found, tail).then_some(fit)
}

fn under<'p>(
    path: &'p str,
    folder: &str,
    extension: &str,
    allows: fn(&str) -> bool,
) -> Option<Fit<'p>> {
    let (stem, found_extension) = path
        .rsplit_once('.')
        .filter(|(_, found)| is_same_name(found, extension))?;
    stem.match_indices('/').find_map(|(slash, _)| {
        let (above, name) = (&stem[..slash], &stem[slash + 1..]);
        let fit = ends_in(above, folder).filter(|_| allows(name))?;
        Some(Fit {
            name,
            is_miscased: fit.is_miscased || found_extension != extension,
            ..fit
        })
    })
}

/// An end that starts with a dot leaves the name before it. A whole name takes that of its folder.
fn named<'p>(path: &'p str, end: &str) -> Option<Fit<'p>> {
    let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
    let (stem, found) = file.split_at_checked(file.len().checked_sub(end.len())?)?;
    let name = match stem {
        _ if !found.eq_ignore_ascii_case(end) => return None,
        _ if end.starts_with('.') => stem,
        "" => folder.rsplit('/').next().unwrap_or_default(),
        _ => return None,
    };
    Some(Fit {
        project: "",
        name,
        is_miscased: false,
    })
}

fn is_same_name(found: &str, lower: &str) -> bool {
    found.eq_ignore_ascii_case(lower) || (!found.is_ascii() && fold(found) == lower)
}

/// `relative` as seen from `folder`, or `None` if it leaves the tree.
pub(crate) fn join_inside(folder: &str, relative: &str) -> Option<String> {
    if relative.starts_with(['/', '~']) {
        return None;
    }
    let mut parts: Vec<&str> = folder.split('/').filter(|part| !part.is_empty()).collect();
    for part in relative.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
