"""`-/` keeps a page apart from a cluster that has the same name."""

from django.urls import include, path

from apps.clusters.views import clusters, connection, gates, instance, instances, nodes, pinning, sign_in, write_back

app_name = "clusters"

_instance = [
    path("", instance.detail, name="instance"),
    path("edit/", instances.edit, name="edit_instance"),
    path("enable/", instances.switch, {"enabled": True}, name="enable_instance"),
    path("disable/", instances.switch, {"enabled": False}, name="disable_instance"),
    path("remove/", instances.remove, name="remove_instance"),
    path("overrides/<variable>/", instance.set_override, name="set_override"),
    path("overrides/<variable>/clear/", instance.clear_override, name="clear_override"),
]

_cluster = [
    path("", clusters.detail, name="detail"),
    path("nodes/", nodes.nodes, name="nodes"),
    path("k0sctl/", nodes.k0sctl, name="k0sctl"),
    path("sign-in/", sign_in.sign_in, name="sign_in"),
    path("sign-in/<provider>/", sign_in.download, name="download_sign_in"),
    path("sign-in/<provider>/deliver/", sign_in.deliver, name="deliver_sign_in"),
    path("sign-in/<provider>/stop/", sign_in.stop, name="stop_sign_in"),
    path("history/", clusters.history, name="history"),
    path("settings/", clusters.edit, name="edit"),
    path("automation/", clusters.automation, name="automation"),
    path("environment/", clusters.move, name="move"),
    path("remove/", clusters.remove, name="remove"),
    path("forget/", clusters.forget, name="forget"),
    path("accept-timezone/", gates.accept_timezone, name="accept_timezone"),
    path("revision/", pinning.revision, name="revision"),
    path("revision/pin/", pinning.pin, name="pin"),
    path("revision/unpin/", pinning.unpin, name="unpin"),
    path("revision/previews/<int:pk>/", pinning.take_preview, name="take_preview"),
    path("revision/new-file/", pinning.add_file, name="add_hotfix_file"),
    path("revision/remove-file/<path:path>", pinning.remove_file, name="remove_hotfix_file"),
    path("revision/files/<path:path>", pinning.edit_file, name="hotfix_file"),
    path("new-instance/", instances.create, name="create_instance"),
    path("connection/", connection.connection, name="connection"),
    path("connection/context/", connection.choose_context, name="context"),
    path("connection/service-account/", connection.use_service_account, name="service_account"),
    path("connection/test/", connection.test, name="test"),
    path("connection/remove/", connection.disconnect, name="disconnect"),
]

urlpatterns = [
    path("clusters/", clusters.cluster_list, name="list"),
    path("clusters/-/new/", clusters.create, name="create"),
    path("clusters/-/gates/", gates.gate_list, name="gates"),
    path("clusters/-/gates/<int:pk>/", gates.edit, name="edit_gates"),
    path("clusters/<name>/", include(_cluster)),
    path("clusters/<cluster>/instances/<name>/", include(_instance)),
    path("instances/", instances.instance_list, name="instances"),
    path("projects/<name>/overrides/", write_back.overrides, name="overrides"),
]
