"""A valid project that uses every kind, and the fields of both eras."""

from tests.project.builders import CONFIG_MAP, cluster, document, node

EVERY_FIELD = {
    "groups/edge.yaml": document("Group", "edge", "description: Small\nvalues: {a: 1}\ntemplates: [{name: web}]"),
    "kustodian.yaml": document(
        "Project",
        "shop",
        """
        defaults: {flux_namespace: gitops, flux_reconciliation_timeout: 7m, flux_reconciliation_retry_interval: 30s}
        template_sources:
          - {name: a, ttl: 2d, git: {url: "https://git.example/t.git", ref: {tag: 1.10}, path: templates}}
          - {name: b, http: {url: "https://files.example/t.zip", checksum: "sha256:AB12", headers: {X-Key: 1}}}
          - {name: c, oci: {registry: r.example, repository: t, tag: latest, digest: "sha256:ab12"}}
        """,
    ),
    "profiles/gpu.yaml": document(
        "NodeProfile", "gpu", "{name: GPU, labels: {gpu: true}, taints: [{key: gpu, effect: NoSchedule}]}"
    ),
    "policies/replicas.yaml": document(
        "Policy",
        "replicas",
        """
        description: Two of everything
        mode: off
        match: {kinds: [Deployment], namespaces: [web], exclude_namespaces: [lab], labels: {tier: 1}}
        variables: [{name: count, expression: object.spec.replicas}]
        validations: [{expression: variables.count > 1, message: Too few, message_expression: string(variables.count)}]
        """,
    ),
    "policies/registries.yaml": document(
        "Policy", "registries", "{mode: off, pack: allowed-registries, params: {registries: [ghcr.io/shop]}}"
    ),
    "templates/web/extra/kustomization.yaml": "kind: Component\n",
    "templates/web/app/settings.yaml": CONFIG_MAP,
    "templates/web/template.yaml": document(
        "Template",
        "web",
        """
        requirements: [{type: nodeLabel, key: gpu, value: true, atLeast: 1}]
        versions:
          - {name: tag, default: 1.10, constraint: ^1, exclude_prerelease: false, registry: {image: web, type: ghcr}}
          - {name: own, file: app/settings.yaml, path: metadata.name, registry: {image: web},
             pin_digest: true, minimum_age: 3d, skip: [1.2]}
          - {name: chart, default: 2, tag_pattern: ^v, helm: {chart: web, oci: "oci://r.example/charts"}}
        kustomizations:
          - name: app
            path: ./app
            namespace: {default: web, create: false, force: true}
            depends_on: [second, {raw: {name: crds, namespace: platform}}]
            substitute: declared
            substitutions:
              - {name: a, default: 007, as: string, secret: unused, preserve_case: true}
              - {name: b, type: version, default: 1}
              - {name: c, type: 1password, ref: "op://vault/item/field"}
              - {name: d, type: doppler, secret: D, sensitive: true}
              - {name: e, type: vault, path: a/b, key: c, version: 2, connector: main}
              - {name: f, type: aws-secrets, secret: a, key: b, version: AWSPREVIOUS}
              - {name: g, type: sops, file: app/settings.yaml, key: a}
              - {name: h, type: keyring, path: a/b}
            components: [../extra]
            patches: [{patch: "[]", target: {kind: Deployment, label_selector: a=b}}]
            images: [{name: web, new_tag: 1.20}]
            common_metadata: {labels: {tier: 1}}
            timeout: 1h30m
            retry_interval:
            preservation: {mode: custom, keep_resources: [Secret]}
            health_checks: [{kind: Deployment, name: web}]
            health_check_exprs: [{api_version: a/v1, kind: A, current: status.ok, failed: status.bad}]
            auth: {provider: authelia, type: oidc, app_name: web, config: {public: false, port: 80, uris: [a]}}
          - {name: second, path: /templates/web/app, enabled: false, prune: false, wait: false}
        """,
    ),
    **cluster(
        """
        git: {owner: shop, repository: fleet}
        github: {organization: shop, repository: fleet, branch: main}
        oci: {registry: "r.example:5000", repository: shop, tag_strategy: cluster, insecure: true}
        values: {a: 1, b: }
        nodes: [nodes, more.yaml]
        node_defaults: {label_prefix: shop.example, ssh: {user: admin, port: 22}}
        plugins: [{name: k0s, config: {dynamic_config: true}}]
        sign_in: {authelia: {default_policy: deny}, authentik: {namespace: authentik, secret: blueprint}}
        secrets: [{name: token, env_var: TOKEN}]
        flux: {controllers: {concurrent: 4, feature_gates: {A: true}, kustomize_controller: {no_remote_bases: true}}}
        scheduling:
          resources: {limits: {cpu: 1}}
          tolerations: [{operator: Exists, effect: ""}]
          topology_spread: [{max_skew: 1, topology_key: zone, when_unsatisfiable: ScheduleAnyway}]
          affinity:
            node: {required: [{match_expressions: [{key: cores, operator: Gt, values: [4]}]}]}
            pod_anti: {preferred: [{weight: 1, pod_affinity_term: {topology_key: zone}}]}
        templates:
          - name: web
            kustomizations:
              second: true
              app: {path: app, preservation: {mode: none}, scheduling: {workloads: {web: {kind: Job}}}}
        """,
        metadata="code: 1, environment: production, labels: {tier: 1}",
    ),
    **cluster(
        """
        code: old
        domain: example.com
        secrets:
          onepassword: {vault: infra, service_account_token: {type: doppler, project: a, config: b, secret: C}}
          doppler: {project: a, config: b, cluster_secret: {enabled: false}}
          vault: {mount: secret, prefix: old, connector: main}
          aws: {prefix: old/}
          sops: {file: /templates/web/app/settings.yaml}
          bootstrap: [{name: token, env_var: TOKEN}]
        """,
        name="old",
    ),
    **node("n1", "{role: controller+worker, address: 192.0.2.1, profile: gpu, ssh: {port: 2222}}"),
    "clusters/prod/more.yaml": """
        apiVersion: kustodian.io/v1
        kind: NodeList
        metadata: {cluster: prod}
        spec: {label_prefix: list.example, ssh: {user: root}, nodes: [{name: n2, role: worker, address: "2001:db8::1"}]}
    """,
}
