"""The Pod Security Standards, as Kubernetes 1.34 has them.

https://kubernetes.io/docs/concepts/security/pod-security-standards/
"""

from pilotage.policy.rules.checks import CONTAINERS, Check, Checks, literal, none_of

_BASELINE_CAPABILITIES = (
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT"
)
_SELINUX_TYPES = ("", "container_t", "container_init_t", "container_kvm_t", "container_engine_t")
_NETWORK_SYSCTLS = (
    "ip_local_port_range ip_local_reserved_ports ip_unprivileged_port_start ping_group_range tcp_fin_timeout "
    "tcp_keepalive_intvl tcp_keepalive_probes tcp_keepalive_time tcp_rmem tcp_syncookies tcp_wmem"
)
_SYSCTLS = ("kernel.shm_rmid_forced", *(f"net.ipv4.{name}" for name in _NETWORK_SYSCTLS.split()))
_VOLUME_TYPES = "configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret"
_PROFILES = "['RuntimeDefault', 'Localhost']"
_APPARMOR_PREFIX = "container.apparmor.security.beta.kubernetes.io/"

_VARIABLES = (
    CONTAINERS,
    # Most fields of a security context may be set for the pod or for a container. Only a container has a name.
    ("secured", "([dyn(object.spec)] + variables.containers).filter(c, has(c.securityContext))"),
    ("volumes", "object.spec.?volumes.orValue([])"),
    ("annotations", "object.metadata.?annotations.orValue({})"),
)


def _in_no_context(fault: str, message: str) -> Check:
    return none_of("variables.secured", fault, message, "has(c.name) ? 'container ' + c.name : 'the pod'")


def _adds_beyond(allowed: str) -> str:
    return f"c.securityContext.?capabilities.?add.orValue([]).exists(each, !(each in {literal(allowed.split())}))"


def _names_a_host(handler: str) -> str:
    return f"{handler}.?httpGet.?host.orValue('') != '' || {handler}.?tcpSocket.?host.orValue('') != ''"


_PROBES = (
    f"has(c.{kind}Probe) && ({_names_a_host(f'c.{kind}Probe')})" for kind in ("liveness", "readiness", "startup")
)
_HOOKS = f"has(c.lifecycle) && ({_names_a_host('c.lifecycle.?postStart')} || {_names_a_host('c.lifecycle.?preStop')})"

_BOTH = (
    *(
        Check(f"!object.spec.?{field}.orValue(false)", f"The pod shares the host's {what}. Remove {field}.")
        for field, what in (("hostNetwork", "network"), ("hostPID", "processes"), ("hostIPC", "IPC namespace"))
    ),
    _in_no_context(
        "c.securityContext.?privileged.orValue(false)",
        "Privileged mode is on in {}. Remove securityContext.privileged.",
    ),
    _in_no_context(
        "c.securityContext.?windowsOptions.?hostProcess.orValue(false)",
        "A Windows host process runs in {}. Remove securityContext.windowsOptions.hostProcess.",
    ),
    none_of(
        "variables.containers",
        "has(c.ports) && c.ports.exists(port, port.?hostPort.orValue(0) != 0)",
        "A port of the host is opened by {}. Remove hostPort, and use a Service.",
    ),
    none_of(
        "variables.containers",
        " || ".join((*_PROBES, _HOOKS)),
        "A probe or a lifecycle hook names a host in {}. Remove its host field.",
    ),
    _in_no_context(
        f"has(c.securityContext.appArmorProfile) && !(c.securityContext.appArmorProfile.type in {_PROFILES})",
        "AppArmor is off in {}. Set securityContext.appArmorProfile.type to RuntimeDefault or Localhost.",
    ),
    none_of(
        "variables.annotations",
        f"c.startsWith('{_APPARMOR_PREFIX}') && !(variables.annotations[c] in ['', 'runtime/default'])"
        " && !variables.annotations[c].startsWith('localhost/')",
        "An annotation turns AppArmor off in {}. Remove it, or set it to runtime/default.",
        f"'container ' + c.substring({len(_APPARMOR_PREFIX)})",
    ),
    _in_no_context(
        "has(c.securityContext.seLinuxOptions) && (c.securityContext.seLinuxOptions.?user.orValue('') != ''"
        " || c.securityContext.seLinuxOptions.?role.orValue('') != ''"
        f" || !(c.securityContext.seLinuxOptions.?type.orValue('') in {literal(_SELINUX_TYPES)}))",
        "A custom SELinux user, role or type is set in {}. Remove it from securityContext.seLinuxOptions.",
    ),
    _in_no_context(
        "c.securityContext.?procMount.orValue('Default') != 'Default'",
        "/proc is unmasked in {}. Remove securityContext.procMount.",
    ),
    _in_no_context(
        f"has(c.securityContext.seccompProfile) && !(c.securityContext.seccompProfile.type in {_PROFILES})",
        "Seccomp is off in {}. Set securityContext.seccompProfile.type to RuntimeDefault or Localhost.",
    ),
    none_of(
        "object.spec.?securityContext.?sysctls.orValue([])",
        f"!(c.name in {literal(_SYSCTLS)})",
        "An unsafe sysctl is set: {}. Remove it from securityContext.sysctls.",
        "c.name",
    ),
)

BASELINE = Checks(
    _VARIABLES,
    (
        *_BOTH,
        _in_no_context(
            _adds_beyond(_BASELINE_CAPABILITIES),
            "Capabilities beyond the default ones are added in {}. Remove them from capabilities.add.",
        ),
        none_of(
            "variables.volumes",
            "has(c.hostPath)",
            "A path of the host is mounted as {}. Use another type of volume than hostPath.",
            "'volume ' + c.name",
        ),
    ),
)

RESTRICTED = Checks(
    (*_VARIABLES, ("linux", "object.spec.?os.?name.orValue('') == 'windows' ? [] : variables.containers")),
    (
        *_BOTH,
        # A volume with a name alone is an emptyDir.
        none_of(
            "variables.volumes",
            f"c.exists(field, !(field in {literal(['name', *_VOLUME_TYPES.split()])}))",
            "A restricted type of storage is used by {}. Use a PersistentVolumeClaim, an emptyDir or the like.",
            "'volume ' + c.name",
        ),
        none_of(
            "variables.linux",
            "c.?securityContext.?allowPrivilegeEscalation.orValue(true)",
            "Privileges can be raised in {}. Set securityContext.allowPrivilegeEscalation to false.",
        ),
        Check(
            "object.spec.?securityContext.?runAsNonRoot.orValue(true)",
            "The pod allows root. Set its securityContext.runAsNonRoot to true.",
        ),
        none_of(
            "variables.containers",
            "!c.?securityContext.?runAsNonRoot.orValue(object.spec.?securityContext.?runAsNonRoot.orValue(false))",
            "Root is not ruled out in {}. Set securityContext.runAsNonRoot to true.",
        ),
        _in_no_context(
            "c.securityContext.?runAsUser.orValue(1) == 0",
            "The user is root in {}. Set securityContext.runAsUser to another number than 0.",
        ),
        none_of(
            "variables.linux",
            "!object.spec.?securityContext.?seccompProfile.hasValue()"
            " && !c.?securityContext.?seccompProfile.hasValue()",
            "No seccomp profile is set for {}. Set securityContext.seccompProfile.type to RuntimeDefault.",
        ),
        none_of(
            "variables.linux",
            "!('ALL' in c.?securityContext.?capabilities.?drop.orValue([]))",
            "Capabilities are kept in {}. Set securityContext.capabilities.drop to [ALL].",
        ),
        _in_no_context(
            _adds_beyond("NET_BIND_SERVICE"),
            "Capabilities other than NET_BIND_SERVICE are added in {}. Remove them from capabilities.add.",
        ),
    ),
)
