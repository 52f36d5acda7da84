//! A run's options, whether they come from the command line, a file or a build script.

use std::path::PathBuf;

use crate::build_script;
use crate::error::{Error, Interface, Result};
use crate::lock::Lock;
use crate::lock::restore::Released;
use crate::pipeline::{Inputs, Options};
use crate::read::headers::Headers;
use crate::read::sources::Sources;
use crate::read::tables::Tables;
use crate::resolve::api::Home;
use crate::settings::{self, Settings};

#[derive(Clone, Debug)]
pub(crate) struct Job {
    pub settings: Settings,
    /// The file that the settings were loaded from.
    pub settings_file: Option<PathBuf>,
    /// The published names that may change or go. They hold for one run, so they are no setting.
    pub accepted: Released,
    pub interface: Interface,
}

impl Job {
    pub(crate) fn new(settings: Settings, interface: Interface) -> Self {
        Self { settings, settings_file: None, accepted: Released::new(), interface }
    }

    pub(crate) fn target(&self) -> Option<String> {
        let of_build_script = self.interface.choose(None, build_script::target());
        self.settings.target.clone().or(of_build_script)
    }

    pub(crate) fn options(&self) -> Options {
        let Settings { opencl, beta, accessors, functions, extend, workspace, .. } = self.settings;
        let home = match (workspace, extend) {
            (true, _) => Home::Workspace,
            (false, true) => Home::Extension,
            (false, false) => Home::StandAlone,
        };
        Options {
            home,
            opencl,
            beta,
            accessors: accessors || extend,
            functions,
            accepted: self.accepted.clone(),
            is_other_target: false,
            interface: self.interface,
        }
    }

    pub(crate) fn read(&self, target: Option<&str>) -> Result<Inputs> {
        let Settings { headers, vendor_headers, tables, include_dirs, defines, .. } =
            &self.settings;
        settings::check_defines(defines)?;
        let Some(folder) = headers else {
            let file = self.settings_file.clone().unwrap_or(settings::FILE_NAME.into());
            let flag = self.interface.choose(", or pass --headers", "");
            return Err(Error::new(format_args!("set `headers` in {}{flag}", file.display())));
        };
        let tables = Tables::load(tables)?;
        let headers =
            Headers::read(folder, Sources { vendor_headers, include_dirs, defines, target })?;
        let built_in = if self.settings.workspace { Lock::default() } else { Lock::built_in()? };
        Ok(Inputs { headers, tables, built_in })
    }
}
