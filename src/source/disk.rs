//! The files of a folder on disk, and of a working tree.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::PathBuf;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::index::entry::{Flags, Mode};

use super::Repo;
use super::index::IndexTree;
use super::tree::{Content, Entry, Kind, Tree, Visit};
use crate::error::{Context, Error, Result};

/// That of FAT.
const COARSEST_TICK: std::time::Duration = std::time::Duration::from_secs(2);

/// Everything under a folder, whatever git thinks of it.
pub(super) struct Disk {
    pub root: PathBuf,
    /// Treat a symlink as what it points to, wherever that is, as a client does.
    pub follow_links: bool,
}

impl Disk {
    fn path(&self, relative: &[u8]) -> PathBuf {
        self.root.join(relative.to_path_lossy())
    }

    fn entries(&self, folder: &[u8]) -> Result<BTreeMap<Vec<u8>, Entry>> {
        let path = self.path(folder);
        let listing = match std::fs::read_dir(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(BTreeMap::new()),
            listing => listing.map_err(|cause| Error::io("list", &path, cause))?,
        };
        let mut entries = BTreeMap::new();
        for entry in listing {
            let (kind, entry) = entry
                .and_then(|entry| Ok((entry.file_type()?, entry)))
                .map_err(|cause| Error::io("list", &path, cause))?;
            let kind = if self.follow_links && kind.is_symlink() {
                followed(&entry.path()).unwrap_or(Kind::Symlink)
            } else {
                kind_of(kind)
            };
            entries.insert(
                entry.file_name().into_encoded_bytes(),
                Entry::new(kind, None),
            );
        }
        entries.remove(b".git".as_slice());
        Ok(entries)
    }
}

/// `None` where the disk does not say.
#[cfg(unix)]
pub(super) fn is_executable(path: &std::path::Path) -> Option<bool> {
    use std::os::unix::fs::PermissionsExt;
    Some(path.metadata().ok()?.permissions().mode() & 0o100 != 0)
}

#[cfg(not(unix))]
pub(super) fn is_executable(_: &std::path::Path) -> Option<bool> {
    None
}

fn kind_of(kind: std::fs::FileType) -> Kind {
    match kind {
        _ if kind.is_file() => Kind::File,
        _ if kind.is_dir() => Kind::Folder,
        _ if kind.is_symlink() => Kind::Symlink,
        _ => Kind::Special,
    }
}

/// `None` for a link that dangles, or leads back to a folder on the way to it.
fn followed(link: &std::path::Path) -> Option<Kind> {
    let target = link.canonicalize().ok()?;
    let kind = kind_of(target.metadata().ok()?.file_type());
    let loops = kind == Kind::Folder
        && link.ancestors().skip(1).any(|above| {
            above
                .canonicalize()
                .is_ok_and(|above| above.starts_with(&target))
        });
    (!loops).then_some(kind)
}

impl Tree for Disk {
    /// A folder's time changes when a file in it comes, goes or is replaced, as git does it.
    fn fingerprint(&self, folder: &str) -> Option<String> {
        let mut times = format!("{:?}", self.root);
        for (name, entry) in self.entries(folder.as_bytes()).ok()? {
            if entry.kind != Kind::File {
                let path = self.path(folder.as_bytes()).join(name.to_path_lossy());
                let time = path.metadata().and_then(|folder| folder.modified()).ok()?;
                // A second change within the clock's tick would leave the same time.
                if time.elapsed().ok()? < COARSEST_TICK {
                    return None;
                }
                times += &format!("{name:?}{time:?}");
            }
        }
        Some(times)
    }

    fn list(&self, folder: &[u8], _: Option<ObjectId>, visit: &mut Visit<'_>) -> Result<()> {
        self.entries(folder)?
            .into_iter()
            .try_for_each(|(name, entry)| visit(&name, entry))
    }

    fn content(&self, path: &[u8]) -> Option<Content> {
        Some(Content::Disk(self.path(path)))
    }
}

/// The disk, less untracked ignored files and nested repositories, plus what a sparse checkout left
/// out.
pub(super) struct WorkTree<'r> {
    disk: Disk,
    index: IndexTree<'r>,
    excludes: RefCell<gix::AttributeStack<'r>>,
    /// Files that count even if git ignores them.
    unhidden: Vec<String>,
    withheld: RefCell<BTreeSet<String>>,
    is_sparse: bool,
    has_symlinks: bool,
}

impl<'r> WorkTree<'r> {
    pub fn open(repo: &'r Repo, unhidden: Vec<String>) -> Result<Self> {
        let index = IndexTree::open(repo)?;
        let excludes = repo
            .git
            .excludes(&index.state, None, Default::default())
            .context("cannot read the ignore rules")?;
        Ok(Self {
            disk: Disk {
                root: repo.root()?.to_owned(),
                follow_links: false,
            },
            is_sparse: index
                .state
                .entries()
                .iter()
                .any(|entry| entry.flags.contains(Flags::SKIP_WORKTREE)),
            has_symlinks: repo
                .git
                .config_snapshot()
                .boolean("core.symlinks")
                .unwrap_or(true),
            index,
            unhidden,
            withheld: RefCell::default(),
            excludes: RefCell::new(excludes),
        })
    }

    fn leads_to_unhidden(&self, path: &[u8]) -> bool {
        let mut rests = self
            .unhidden
            .iter()
            .filter_map(|file| file.as_bytes().strip_prefix(path));
        rests.any(|rest| rest.is_empty() || rest.starts_with(b"/"))
    }
}

/// Whether a file is one that people keep to themselves, such as `settings.local.json`. Until git tracks
/// one, it counts as ignored, so that no roster or report carries its secrets into history.
fn is_local(path: &[u8]) -> bool {
    let name = path
        .rsplit(|byte| *byte == b'/')
        .next()
        .unwrap_or(path)
        .to_ascii_lowercase();
    name.split(|byte| *byte == b'.')
        .skip(1)
        .any(|part| part == b"local")
}

impl Tree for WorkTree<'_> {
    fn list(&self, folder: &[u8], id: Option<ObjectId>, visit: &mut Visit<'_>) -> Result<()> {
        let mut entries = self.disk.entries(folder)?;
        if self.is_sparse {
            self.index.list_where(
                folder,
                id,
                |flags| flags.contains(Flags::SKIP_WORKTREE),
                &mut |name, left_out| {
                    let entry = entries.entry(name.to_owned()).or_insert(left_out);
                    if entry.kind == Kind::Folder && left_out.kind == Kind::Folder {
                        entry.id = left_out.id;
                    }
                    Ok(())
                },
            )?;
        }
        entries
            .into_iter()
            .try_for_each(|(name, entry)| visit(&name, entry))
    }

    fn inspect(&self, path: &[u8], entry: Entry) -> Result<Option<Entry>> {
        let is_folder = entry.kind == Kind::Folder;
        let mode = self.index.mode_of(path);
        let kind = match mode {
            _ if entry.id.is_some() => entry.kind,
            Some(Mode::COMMIT) if is_folder => Kind::Submodule,
            Some(Mode::SYMLINK) if !self.has_symlinks && entry.kind == Kind::File => Kind::Symlink,
            Some(_) => entry.kind,
            None if is_folder && !self.index.under(&[path, b"/"].concat()).is_empty() => entry.kind,
            None if self.leads_to_unhidden(path) => entry.kind,
            None => {
                let mut excludes = self.excludes.borrow_mut();
                let mode = if is_folder { Mode::DIR } else { Mode::FILE };
                let rules = excludes
                    .at_path(path.to_path_lossy(), Some(mode))
                    .context("cannot read the ignore rules")?;
                if rules.is_excluded() || (is_folder && self.disk.path(path).join(".git").exists())
                {
                    return Ok(None);
                }
                if !is_folder && is_local(path) {
                    self.withheld
                        .borrow_mut()
                        .insert(path.to_str_lossy().into_owned());
                    return Ok(None);
                }
                entry.kind
            }
        };
        Ok(Some(Entry {
            kind,
            id: entry.id,
            is_executable: entry.is_executable || mode == Some(Mode::FILE_EXECUTABLE),
        }))
    }

    fn content(&self, path: &[u8]) -> Option<Content> {
        self.disk.content(path)
    }

    fn withheld(&self) -> BTreeSet<String> {
        self.withheld.borrow().clone()
    }

    fn is_flattened_link(&self, path: &[u8]) -> bool {
        self.index.mode_of(path) == Some(Mode::SYMLINK)
            && self
                .disk
                .path(path)
                .symlink_metadata()
                .is_ok_and(|entry| entry.is_file())
    }
}
