//! From where a provisioner's volumes can be used, by its documentation.

/// The nodes that can use a new volume, beside the one that it was made for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VolumeReach {
    /// None: it is on the node's own disk.
    Node,
    #[default]
    Zone,
    /// Those of its zone, and of one other.
    TwoZones,
    /// All that its class allows.
    Anywhere,
    Unknown,
    /// The class is not in the input, which the result says once for all its claims.
    Assumed,
}

const NODE_LOCAL: &str = "k8s.io/minikube-hostpath microk8s.io/hostpath docker.io/hostpath hostpath.csi.k8s.io \
    kubevirt.io.hostpath-provisioner openebs.io/local local.csi.openebs.io zfs.csi.openebs.io device.csi.openebs.io \
    topolvm.io topolvm.cybozu.com directpv-min-io lvm.csi.metal-stack.io local.csi.aliyun.com localdisk.csi.acstor.io";
const ZONAL: &str = "ebs.csi.aws.com ebs.csi.eks.amazonaws.com cinder.csi.openstack.org csi.vsphere.vmware.com \
    blockvolume.csi.oraclecloud.com vpc.block.csi.ibm.io csi.scaleway.com csi.hetzner.cloud csi.exoscale.com \
    com.tencent.cloud.csi.cbs disk.csi.everest.io";
/// Disks that are attached over the network, from anywhere in their cluster or region.
const NETWORK_DISKS: &str = "kubernetes.io/rbd ceph.com/rbd dobs.csi.digitalocean.com linodebs.csi.linode.com \
    block.csi.vultr.com csi.trident.netapp.io csi.hpe.com pure-csi csi.san.synology.com iscsi.csi.k8s.io \
    cstor.csi.openebs.io jiva.csi.openebs.io io.openebs.csi-mayastor csi.nutanix.com driver.harvesterhci.io";
/// File systems and buckets, which are mounted and never attached.
const SHARES: &str = "efs.csi.aws.com fsx.csi.aws.com fsx.openzfs.csi.aws.com s3.csi.aws.com \
    filestore.csi.storage.gke.io gcsfuse.csi.storage.gke.io file.csi.azure.com blob.csi.azure.com \
    kubernetes.io/azure-file kubernetes.io/glusterfs smb.csi.k8s.io csi.juicefs.com nasplugin.csi.alibabacloud.com \
    fss.csi.oraclecloud.com vpc.file.csi.ibm.io";

fn lists(names: &str, provisioner: &str) -> bool {
    names.split_whitespace().any(|name| name == provisioner)
}

impl VolumeReach {
    /// `parameter` gives one of the class's `parameters`, in lower case, and empty if it is not set.
    pub fn of(provisioner: &str, parameter: impl Fn(&str) -> String) -> VolumeReach {
        match provisioner {
            "pd.csi.storage.gke.io" => {
                let is_regional = parameter("replication-type") == "regional-pd"
                    || parameter("type") == "hyperdisk-balanced-high-availability";
                if is_regional { VolumeReach::TwoZones } else { VolumeReach::Zone }
            }
            "disk.csi.azure.com" => {
                let is_redundant = ["skuName", "storageAccountType"].iter().any(|key| parameter(key).ends_with("_zrs"));
                if is_redundant { VolumeReach::Anywhere } else { VolumeReach::Zone }
            }
            "diskplugin.csi.alibabacloud.com" if parameter("type") == "cloud_regional_disk_auto" => {
                VolumeReach::Anywhere
            }
            "diskplugin.csi.alibabacloud.com" => VolumeReach::Zone,
            "driver.longhorn.io" if parameter("dataLocality") == "strict-local" => VolumeReach::Node,
            // The only copy is on one of the nodes, and nothing says on which.
            "driver.longhorn.io" if parameter("numberOfReplicas") == "1" => VolumeReach::Unknown,
            "pxd.portworx.com" | "io.openebs.csi-mayastor" if parameter("repl") == "1" => VolumeReach::Unknown,
            "driver.longhorn.io" | "pxd.portworx.com" => VolumeReach::Anywhere,
            // Rook puts its namespace before the names of Ceph's drivers.
            name if name.ends_with(".csi.ceph.com") || lists(NETWORK_DISKS, name) || is_share(name) => {
                VolumeReach::Anywhere
            }
            name if name.contains("local-path") || lists(NODE_LOCAL, name) => VolumeReach::Node,
            name if lists(ZONAL, name) => VolumeReach::Zone,
            _ => VolumeReach::Unknown,
        }
    }
}

/// Whether a driver is known to need no attachment. Whoever installs an NFS provisioner chooses its name.
pub fn is_share(driver: &str) -> bool {
    lists(SHARES, driver) || driver.split(['.', '/', '-']).any(|word| word == "nfs")
}
