"""Widely used custom kinds that have no namespace. Their CRDs mostly come with a chart, where no render sees them."""

_BY_GROUP = {
    "apiextensions.crossplane.io": "CompositeResourceDefinition Composition",
    "cert-manager.io": "ClusterIssuer",
    "cilium.io": (
        "CiliumBGPAdvertisement CiliumBGPClusterConfig CiliumBGPPeerConfig CiliumBGPPeeringPolicy "
        "CiliumClusterwideNetworkPolicy CiliumL2AnnouncementPolicy CiliumLoadBalancerIPPool"
    ),
    "external-secrets.io": "ClusterExternalSecret ClusterSecretStore",
    "gateway.networking.k8s.io": "GatewayClass",
    "karpenter.k8s.aws": "EC2NodeClass",
    "karpenter.sh": "NodePool",
    "keda.sh": "ClusterTriggerAuthentication",
    "kyverno.io": "ClusterCleanupPolicy ClusterPolicy",
    "nfd.k8s-sigs.io": "NodeFeatureRule",
    "pkg.crossplane.io": "Configuration Function Provider",
    "snapshot.storage.k8s.io": "VolumeSnapshotClass VolumeSnapshotContent",
    "templates.gatekeeper.sh": "ConstraintTemplate",
    "trust.cert-manager.io": "Bundle",
}

CLUSTER_SCOPED = frozenset((group, kind) for group, kinds in _BY_GROUP.items() for kind in kinds.split())
