//! A request for a signature. Nobody signs one, so all that it says is a claim.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::document::json::{self, Dialect};
use crate::error::Result;
use crate::report::{Finding, Partial};
use crate::rules::Rule;
use crate::source::{Globs, Source};
use crate::text::{Flaw, Spot, Text};

pub(crate) const REQUESTS_PATH: &str = ".agentguard/requests";
const VERSION: u32 = 2;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Request {
    version: u32,
    pub requested_by: String,
    pub reason: String,
    pub changes: Vec<Asked>,
    #[serde(skip)]
    pub path: String,
}

/// One change that needs a key. Only its `id` counts; the rest is for the reviewer.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Asked {
    pub rule: String,
    pub path: String,
    pub change: String,
    pub id: Digest,
}

impl Request {
    pub fn new(requested_by: String, reason: String, changes: Vec<Asked>) -> Self {
        // Two branches that ask for different things never write one file.
        let ids: String = changes
            .iter()
            .map(|change| change.id.to_string())
            .chain([reason.clone()])
            .collect();
        let path = format!(
            "{REQUESTS_PATH}/{}.json",
            Digest::of_bytes(ids.as_bytes()).short()
        );
        Self {
            version: VERSION,
            requested_by,
            reason,
            changes,
            path,
        }
    }

    /// Each problem is a warning about a file that counts for nothing.
    pub fn all_in(source: &Source<'_>) -> Result<Partial<Vec<Self>>> {
        let mut problems = Vec::new();
        let files = source
            .find(&Globs::new([format!("{REQUESTS_PATH}/*.json")])?)?
            .report_to(&mut problems);
        let read = source
            .read_each(&files, |file, bytes| (file.path.clone(), Self::read(bytes)))?
            .report_to(&mut problems);
        let mut requests = Vec::new();
        for (path, request) in read {
            match request {
                Ok(request) => requests.push(Self { path, ..request }),
                Err(flaw) => problems.push(Finding::from_flaw(Rule::ApprovalPending, &path, flaw)),
            }
        }
        let ignored = |problem: Finding| Finding {
            message: format!("this request counts for nothing: {}", problem.message),
            ..problem
                .warning_if(true)
                .help("remove it, and run `agentguard request` again")
        };
        Ok(Partial::new(
            requests,
            problems.into_iter().map(ignored).collect(),
        ))
    }

    fn read(bytes: &[u8]) -> Result<Self, Flaw> {
        let text = Text::decode(bytes)?;
        let root = json::parse(&text, Dialect::Strict)?;
        let flaw = |reason: String| Flaw::new(Spot::START, reason, "");
        let request: Self =
            serde_json::from_value(root.to_json()).map_err(|error| flaw(error.to_string()))?;
        if !(1..=VERSION).contains(&request.version) {
            return Err(flaw(format!(
                "version {} is unknown to this release",
                request.version
            )));
        }
        Ok(request)
    }

    /// Version 1 made its ids from the wording of each change, so they match nothing now. Its entries
    /// take the ids of the `errors` that have their rule and file, unless there are more of those than
    /// were asked for.
    pub fn migrate<'f>(&mut self, errors: impl IntoIterator<Item = &'f Finding>) {
        if self.version > 1 {
            return;
        }
        let mut entries: HashMap<_, Vec<&mut Digest>> = HashMap::new();
        for Asked { rule, path, id, .. } in &mut self.changes {
            entries
                .entry((rule.as_str(), path.as_str()))
                .or_default()
                .push(id);
        }
        let mut found: HashMap<_, Vec<Digest>> = HashMap::new();
        for error in errors {
            let place = (error.rule.id(), error.path.as_deref().unwrap_or_default());
            found.entry(place).or_default().extend(error.to_request());
        }
        for (place, ids) in entries {
            let new = found.get(&place).filter(|new| new.len() <= ids.len());
            for (id, new) in ids.into_iter().zip(new.into_iter().flatten()) {
                *id = *new;
            }
        }
    }

    /// Under whatever name, and even with more changes added to it.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let ids: HashSet<Digest> = other.ids().collect();
        (&self.requested_by, &self.reason) == (&other.requested_by, &other.reason)
            && self.ids().any(|id| ids.contains(&id))
    }

    pub fn ids(&self) -> impl Iterator<Item = Digest> {
        self.changes.iter().map(|change| change.id)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        (crate::report::escape::json(self) + "\n").into_bytes()
    }

    /// Its reason, and who claims to ask.
    pub fn credit(&self) -> String {
        format!(
            "{:.1000} (requested by {:.200})",
            self.reason, self.requested_by
        )
    }
}
