//! How a node's files are spread over its disks.

use remuda_document::{Diagnostic, Value};
use strum::{EnumString, VariantNames};

use super::Filesystem;
use crate::settings::{SettingValue, refusal};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, VariantNames)]
pub enum DiskLayout {
    #[default]
    #[strum(serialize = "single")]
    Single,
    /// Images and writable layers share a second disk.
    #[strum(serialize = "separate-imagefs")]
    SeparateImageFs,
    /// Images are alone on a second disk.
    #[strum(serialize = "split-imagefs")]
    SplitImageFs,
}

/// The kinds of file that fill a disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Logs count with them.
    Volumes,
    /// Those of dead containers too.
    WritableLayers,
    Images,
}

impl DiskLayout {
    /// The filesystem whose disk and thresholds containerfs shares.
    pub fn container_home(self) -> Filesystem {
        if self == DiskLayout::SeparateImageFs { Filesystem::Image } else { Filesystem::Node }
    }

    /// Whether such files take room from the filesystem, so that removing them helps it.
    pub fn holds(self, filesystem: Filesystem, content: Content) -> bool {
        let home = match content {
            Content::Volumes => Filesystem::Node,
            Content::WritableLayers => self.container_home(),
            Content::Images => Filesystem::Image,
        };
        let disk = if filesystem == Filesystem::Container { self.container_home() } else { filesystem };
        self == DiskLayout::Single || disk == home
    }
}

impl SettingValue for DiskLayout {
    fn read(value: Value) -> Result<DiskLayout, Diagnostic> {
        let named = value.text().and_then(|text| text.parse().ok());
        named.ok_or_else(|| refusal(value, "single, separate-imagefs or split-imagefs"))
    }

    fn schema() -> serde_json::Value {
        serde_json::json!({"enum": DiskLayout::VARIANTS})
    }
}
