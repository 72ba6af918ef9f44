//! Lists paths and returns bytes, from the working tree, the index or a commit.

mod attribute_rules;
mod attributes;
mod commit;
mod differences;
mod disk;
mod filter;
mod index;
mod inputs;
mod lfs;
mod links;
mod memo;
mod objects;
mod overlay;
mod paths_read;
mod quotes;
mod read;
mod refs;
mod repo;
mod stream;
mod tree;
mod unfetched;
mod walk;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

pub(crate) use differences::Difference;
pub(crate) use filter::{Except, Filter, Globs, Paths, WithLfs, fold};
pub(crate) use gix::ObjectId;
pub(crate) use inputs::Inputs;
pub(crate) use objects::{Commit, Objects};
pub(crate) use paths_read::PathsRead;
pub(crate) use read::{
    MAX_FILE_BYTES, in_parallel, read_file_within_limit, read_if_present, read_named_file,
    useful_threads,
};
pub(crate) use refs::{Branch, Tags, Tip};
pub(crate) use repo::{Repo, run_git};
pub(crate) use tree::File;
use tree::{Content, Entry, Tree};

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::report::{Finding, Partial};

/// A file with its bytes.
pub(crate) type Loaded = (File, Vec<u8>);

pub(crate) struct Source<'r> {
    repo: Option<&'r Repo>,
    tree: Box<dyn Tree + 'r>,
    paths_read: Option<Rc<RefCell<PathsRead>>>,
    /// Present where files that a partial clone lacks are left out.
    unfetched: Option<RefCell<BTreeSet<String>>>,
}

impl<'r> Source<'r> {
    fn new(repo: Option<&'r Repo>, tree: impl Tree + 'r) -> Self {
        Self {
            repo,
            tree: Box::new(tree),
            paths_read: None,
            unfetched: None,
        }
    }

    pub fn working_tree(repo: &'r Repo) -> Result<Self> {
        Self::working_tree_with(repo, [])
    }

    /// The same, with these files even if git ignores them.
    pub fn working_tree_with(
        repo: &'r Repo,
        ignored: impl IntoIterator<Item = String>,
    ) -> Result<Self> {
        Ok(Self::new(
            Some(repo),
            disk::WorkTree::open(repo, ignored.into_iter().collect())?,
        ))
    }

    /// The disk as a client sees it, whatever git ignores. What a sparse checkout has left out comes
    /// from the index, since it is not absent.
    pub fn checkout(repo: &'r Repo) -> Result<Self> {
        if repo.config_flag("core.sparseCheckout") == Some(true) {
            Self::working_tree(repo)
        } else {
            Ok(Self::folder(repo.root()?))
        }
    }

    pub fn index(repo: &'r Repo) -> Result<Self> {
        Ok(Self::new(Some(repo), index::IndexTree::open(repo)?))
    }

    pub fn commit(repo: &'r Repo, id: ObjectId) -> Result<Self> {
        let root = repo.objects.commit(id)?.tree;
        Ok(Self::new(
            Some(repo),
            commit::CommitTree::new(&repo.objects, root),
        ))
    }

    /// A tree with no files.
    pub fn empty(repo: &'r Repo) -> Self {
        Self::new(Some(repo), tree::Empty)
    }

    /// All that is under `root`, ignored by git or not.
    pub fn folder(root: &Path) -> Self {
        Self::new(
            None,
            disk::Disk {
                root: root.to_owned(),
                follow_links: false,
            },
        )
    }

    /// As [`Self::folder`], but a symlink may lead anywhere.
    pub fn folder_with_links(root: &Path) -> Self {
        Self::new(
            None,
            disk::Disk {
                root: root.to_owned(),
                follow_links: true,
            },
        )
    }

    /// This source as it would be with some files written, or removed where there are no bytes.
    pub fn after<'a>(self, changes: impl Iterator<Item = (String, Option<&'a [u8]>)>) -> Self {
        let changes = changes
            .map(|(path, bytes)| {
                (
                    path.into_bytes(),
                    bytes.map(|bytes| overlay::Written::Bytes(bytes.into())),
                )
            })
            .collect();
        Self::new(
            self.repo,
            overlay::Overlay {
                below: overlay::Below::Owned(self.tree),
                changes,
            },
        )
    }

    /// This source with some files as a commit has them, or removed where there is none.
    pub fn with_files_of_a_commit<'s>(
        &'s self,
        files: impl Iterator<Item = (Vec<u8>, Option<&'s File>)>,
    ) -> Source<'s> {
        let entry = |file: &File| Entry {
            is_executable: file.is_executable,
            ..Entry::new(tree::Kind::File, file.blob())
        };
        let changes = files.map(|(path, file)| (path, file.map(entry).map(overlay::Written::Blob)));
        let below = overlay::Below::Borrowed(&*self.tree);
        Source::new(
            self.repo,
            overlay::Overlay {
                below,
                changes: changes.collect(),
            },
        )
    }

    /// A text that changes whenever a file comes to, or goes from, a folder in the top-level `folder`.
    /// It costs little however many files there are. `None` where the source cannot give one.
    pub fn fingerprint(&self, folder: &str) -> Option<String> {
        self.note_search(&Globs::new([folder]).ok()?);
        self.tree.fingerprint(folder)
    }

    /// `None` if the file is too large.
    pub fn read(&self, file: &File) -> Result<Option<Vec<u8>>> {
        self.read_up_to(file, MAX_FILE_BYTES)
    }

    pub fn read_up_to(&self, file: &File, limit: u64) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        let fits = read::read_into(self.repo.map(|repo| &repo.objects), file, limit, &mut bytes)?;
        Ok(fits.then_some(bytes))
    }

    /// Reads many files and keeps only what `digest` makes of each, in order.
    pub fn read_each<'i, I: AsRef<File> + Sync, T: Send>(
        &self,
        items: &'i [I],
        digest: impl Fn(&'i I, &[u8]) -> T + Sync,
    ) -> Result<Partial<Vec<T>>> {
        let read = |objects: Option<&Objects>, buffer: &mut Vec<u8>, item: &'i I| {
            let fits = read::read_into(objects, item.as_ref(), MAX_FILE_BYTES, buffer)?;
            Ok::<_, Box<Error>>(fits.then(|| digest(item, buffer)))
        };
        let has_one_thread = self.repo.is_some_and(|repo| repo.has_one_thread);
        let results = if read::is_worth_threads(items) && !has_one_thread {
            let stores = self.repo.map(|repo| &repo.stores);
            let start = || (stores.map(objects::Stores::reader), Vec::new());
            in_parallel(items, start, |(objects, buffer), item| {
                read(objects.as_ref(), buffer, item)
            })
        } else {
            // A new reader would inflate again the delta bases that this one has.
            let (objects, mut buffer) = (self.repo.map(|repo| &repo.objects), Vec::new());
            let results = items.iter().map(|item| read(objects, &mut buffer, item));
            results.collect()
        };
        let mut problems = Vec::new();
        // Collected in place, since there may be a hundred thousand.
        let digested = results.into_iter().zip(items).filter_map(|(result, item)| {
            if let Ok(None) = result {
                problems.push(read::too_large(item.as_ref(), MAX_FILE_BYTES));
            }
            result.map_err(|error| *error).transpose()
        });
        let digested = digested.collect::<Result<_>>()?;
        Ok(Partial::new(digested, problems))
    }

    /// Whether both have the same bytes at `path`, or no file there that can be read.
    pub fn has_same_file(&self, other: &Source<'_>, path: &str) -> Result<bool> {
        #[expect(
            clippy::disallowed_methods,
            reason = "the caller knows what is wrong with the path"
        )]
        let [own, theirs] = [self.file(path)?, other.file(path)?].map(Partial::despite_problems);
        self.has_same_bytes(own.as_ref(), other, theirs.as_ref())
    }

    /// The same, for a file of this source and one of `other` that are already found, or absent.
    pub fn has_same_bytes(
        &self,
        own: Option<&File>,
        other: &Source<'_>,
        theirs: Option<&File>,
    ) -> Result<bool> {
        let (Some(own), Some(theirs)) = (own, theirs) else {
            return Ok(own.is_none() && theirs.is_none());
        };
        if let Some((own, theirs)) = own.blob().zip(theirs.blob()) {
            return Ok(own == theirs);
        }
        // A checkout may have other line ends.
        let [own, theirs] = [self.read(own)?, other.read(theirs)?]
            .map(|bytes| bytes.as_deref().map(Digest::of_lines));
        Ok(own == theirs)
    }

    /// Whether the file has, or would be committed with, its executable bit.
    pub fn is_executable(&self, file: &File) -> bool {
        let follows_the_disk = |repo: &Repo| {
            let config = repo.git.config_snapshot();
            config.boolean("core.fileMode").unwrap_or(true)
        };
        let location = file
            .location()
            .filter(|_| self.repo.is_none_or(follows_the_disk));
        location
            .and_then(disk::is_executable)
            .unwrap_or(file.is_executable)
    }

    /// The local files, such as `settings.local.json`, that were looked for so far and left out, since
    /// git neither tracks nor ignores them.
    pub fn withheld(&self) -> BTreeSet<String> {
        self.tree.withheld()
    }

    /// Names the cause where a file seems gone only because a link to its folder is a text file
    /// here. Says whether there was such a finding.
    pub fn explain_flattened_links(&self, findings: &mut [Finding]) -> bool {
        let mut has_any = false;
        for finding in findings {
            let path = finding.path.clone().unwrap_or_default();
            let mut above = path.match_indices('/').map(|(slash, _)| &path[..slash]);
            if let Some(link) = above.find(|folder| self.tree.is_flattened_link(folder.as_bytes()))
            {
                finding.message = format!(
                    "no client loads {path} here, since git has checked out the symlink {link} as a text file"
                );
                finding.help = format!(
                    "that is the effect of core.symlinks=false: run `git config core.symlinks true`, remove {link}, and `git checkout` it; on Windows, turn on Developer Mode first"
                );
                (finding.change, finding.consent, finding.is_requested) = (None, None, false);
                has_any = true;
            }
        }
        has_any
    }

    /// Every file that is found passes through here.
    fn content(&self, path: &[u8], entry: Entry) -> Result<Content> {
        self.repo.inspect(|repo| repo.note_file(path));
        let content = entry
            .id
            .map(Content::Blob)
            .or_else(|| self.tree.content(path));
        content
            .ok_or_else(|| Error::new(format!("{} has no content", String::from_utf8_lossy(path))))
    }

    fn link_target(&self, path: &[u8], entry: Entry) -> Result<Vec<u8>> {
        let link = File::new(
            String::from_utf8_lossy(path).into_owned(),
            self.content(path, entry)?,
        );
        // Where the system has no symlinks, git checks one out as a file that holds its target.
        match link
            .location()
            .and_then(|location| location.read_link().ok())
        {
            Some(target) => Ok(target
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/")
                .into_bytes()),
            None => Ok(self
                .read_up_to(&link, 4096)?
                .unwrap_or_else(|| b"/".to_vec())),
        }
    }
}

impl AsRef<File> for File {
    fn as_ref(&self) -> &Self {
        self
    }
}
