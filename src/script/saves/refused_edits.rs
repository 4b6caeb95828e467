//! A load runs the versions of the scripts that are in use, and not an edit that has been refused or is still waiting.

use crate::script::HostState;
use crate::script::scripts::paths;
use crate::vfs::{Edit, File};

pub struct RefusedEdits {
    scripts: Vec<String>,
    files: Vec<Edit>,
}

impl RefusedEdits {
    /// Has the project give the text that each stale script is running.
    pub fn set_aside(host: &mut HostState) -> Self {
        let scripts = host.scripts.names_where(|_, script| script.is_stale);
        let mut files = Vec::new();
        for path in scripts.iter().flat_map(|name| paths(name)) {
            let Some(file) = host.project.get(&path).cloned() else { continue };
            let (Some(text), Ok(edit)) = (host.scripts.text(file.name()), Edit::new(&path, None)) else { continue };
            let running = File::memory(file.name(), text.as_bytes().into());
            host.project.apply(&Edit { path: edit.path.clone(), file: Some(running) });
            files.push(Edit { file: Some(file), ..edit });
        }
        Self { scripts, files }
    }

    pub fn put_back(self, host: &mut HostState) {
        // A file that two scripts share was set aside twice, and the first has the edit.
        self.files.iter().rev().for_each(|edit| host.project.apply(edit));
        for name in &self.scripts {
            host.scripts.get_mut(name).into_iter().for_each(|script| script.is_stale = true);
        }
    }
}
