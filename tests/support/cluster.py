"""One test's view of the shared sandbox. Whatever the test makes through it is undone afterwards."""

import secrets
from contextlib import ExitStack, suppress

from kubectl_kruise.kube.errors import AlreadyExists, Conflict, NotFound
from kubectl_kruise.model.resources import CRDS, DEPLOYMENTS, LEASES, NAMESPACES, NODES, PODS, PVCS, Resource
from kubectl_kruise.sandbox.nodes import new_node, set_lost
from tests.support import plugin
from tests.support.waiting import eventually

_RBAC = "rbac.authorization.k8s.io"
_ACCESS_REVIEWS = Resource("authorization.k8s.io", "v1", "subjectaccessreviews", "SubjectAccessReview", False)
_BUILT_IN_WORKLOADS = [
    DEPLOYMENTS,
    *(Resource("apps", "v1", f"{kind.lower()}s", kind) for kind in ("ReplicaSet", "StatefulSet", "DaemonSet")),
]


class Cluster:
    def __init__(self, sandbox, crds, kubeconfig, directory):
        self.sandbox = sandbox
        self.client = sandbox.client()
        self.namespace = f"test-{secrets.token_hex(4)}"
        self.kubeconfig = sandbox.write_kubeconfig(kubeconfig, namespace=self.namespace)
        self.directory = directory
        self._crds = crds
        self._background = []
        self._undo = ExitStack()

    def __enter__(self):
        self._undo.callback(self.client.close)
        self._undo.callback(self._discard, NAMESPACES, None, self.namespace)
        self.add_namespace(self.namespace)
        return self

    def __exit__(self, *exception):
        with self._undo, ExitStack() as first:
            for process in self._background:
                first.callback(process.kill)

    def at_exit(self, callback):
        self._undo.callback(callback)

    def afterwards(self, undo, *arguments):
        """Call it when the test is over, before what was made earlier is removed."""
        self._undo.callback(undo, *arguments)

    def stored(self, resource):
        """A custom resource in the version that the installed CRD stores; any other as it is."""
        return next((each for each in self._crds.resources() if each.full_name == resource.full_name), resource)

    def create(self, body):
        """Create it in the version that it names, and in the test's namespace unless it names another."""
        resource = self._resource_of(body)
        namespace = body["metadata"].get("namespace", self.namespace) if resource.namespaced else None
        if resource == NAMESPACES:
            return self.get(NAMESPACES, self.add_namespace(body["metadata"]["name"], body))
        created = self.client.create(resource, namespace, body)
        if namespace != self.namespace:
            self._undo.callback(self._discard, resource, namespace, created["metadata"]["name"])
        return created

    def get(self, resource, name, *, namespace=None):
        return self.client.get(self.stored(resource), namespace or self.namespace, name)

    def list(self, resource, selector="", *, namespace=None):
        return self.client.list(self.stored(resource), namespace or self.namespace, selector=selector).items

    def patch(self, resource, name, body, *, namespace=None, **options):
        return self.client.patch(self.stored(resource), namespace or self.namespace, name, body, **options)

    def delete(self, resource, name, *, namespace=None, **options):
        if "uid" not in options:
            found = self.get(resource, name, namespace=namespace)
            assert found, f"there is no {resource.kind} {name} to delete"
            options["uid"] = found["metadata"]["uid"]
        return self.client.delete(self.stored(resource), namespace or self.namespace, name, **options)

    def eventually(self, condition, timeout=90):
        __tracebackhide__ = True
        return eventually(condition, timeout, context=self._describe)

    def kubectl(self, *arguments, input=None, check=True, kubeconfig=None, env=None):
        __tracebackhide__ = True
        command, options = self._invocation(plugin.words(arguments), kubeconfig, env)
        return plugin.run(command, input=input, check=check, **options)

    def kruise(self, *arguments, **options):
        """Run `kubectl kruise ...`, given one command line or its words. Takes the options of `kubectl`."""
        __tracebackhide__ = True
        return self.kubectl(["kruise", *plugin.words(arguments)], **options)

    def start_kruise(self, *arguments, kubeconfig=None, env=None):
        return self.start_kubectl(["kruise", *plugin.words(arguments)], kubeconfig=kubeconfig, env=env)

    def start_kubectl(self, *arguments, kubeconfig=None, env=None):
        command, options = self._invocation(plugin.words(arguments), kubeconfig, env)
        self._background.append(plugin.Background(command, **options))
        return self._background[-1]

    def user(self, rules, *, namespaced=False):
        """The kubeconfig of a user with only these RBAC rules: everywhere, or in the test's namespace."""
        name = f"user-{secrets.token_hex(4)}"
        kind = "Role" if namespaced else "ClusterRole"
        header = {"apiVersion": f"{_RBAC}/v1", "metadata": {"name": name}}
        self.create({**header, "kind": kind, "rules": rules})
        binding = {"roleRef": {"kind": kind, "name": name}, "subjects": [{"kind": "User", "name": name}]}
        self.create({**header, "kind": f"{kind}Binding", **binding})
        if rules and "resources" in rules[0]:
            self.eventually(lambda: self._is_allowed(name, rules[0]))
        identity = self.sandbox.certificate_user(name)
        return self.sandbox.write_kubeconfig(self.directory / name, namespace=self.namespace, user=identity)

    def add_namespace(self, name=None, body=None):
        """It is emptied afterwards but stays, since the next test could not reuse a name that is terminating."""
        name = name or f"{self.namespace}-{secrets.token_hex(2)}"
        with suppress(AlreadyExists):
            self.client.create(NAMESPACES, None, body or {"metadata": {"name": name}})
        self._undo.callback(self._empty, name)
        return name

    def add_node(self, name=None, *, labels=None, taints=(), zone="zone-a"):
        """Add a node to the sandbox's node-1, node-2 and node-3, and return its name."""
        node = new_node(name or f"node-{secrets.token_hex(3)}", zone, self.client.now())
        node["metadata"]["labels"].update(labels or {})
        return self.create({**node, "spec": {"taints": [*taints]}})["metadata"]["name"]

    def lose_node(self, name):
        self._undo.callback(lambda: self.get(NODES, name) and self.restore_node(name))
        set_lost(self.client, name, True)

    def restore_node(self, name):
        set_lost(self.client, name, False)

    def stop_api_server(self):
        """Until `sandbox.restart_api_server()`, or the end of the test."""
        self._undo.callback(lambda: self.sandbox.is_running or self.sandbox.restart_api_server())
        self.sandbox.stop_api_server()

    def remove_crds(self, *resources):
        """Remove these CRDs, or all of them. The next test has them back."""
        self._crds.remove(*(resource.full_name for resource in resources or self._crds.resources()))

    def _invocation(self, words, kubeconfig, env):
        kubectl = self.sandbox.bin / "kubectl"
        # Otherwise kubectl keeps its discovery cache in the developer's home, and across CRD swaps.
        extra = {"KUBECACHEDIR": str(self.directory / ".kube-cache"), **(env or {})}
        environment = plugin.environment(kubectl, kubeconfig or self.kubeconfig, extra)
        return [str(kubectl), *words], {"env": environment, "cwd": self.directory}

    def _resource_of(self, body):
        group, _, version = body["apiVersion"].rpartition("/")
        for known in (PODS, PVCS, NODES, NAMESPACES, CRDS, *self._crds.resources()):
            if (known.group, known.kind) == (group, body["kind"]):
                return known.at(version)
        served = self.client.request("GET", f"/apis/{group}/{version}" if group else f"/api/{version}")["resources"]
        entry = next(each for each in served if each["kind"] == body["kind"] and "/" not in each["name"])
        return Resource(group, version, entry["name"], entry["kind"], entry["namespaced"])

    def _is_allowed(self, user, rule):
        resource, _, subresource = rule["resources"][0].partition("/")
        attributes = {
            "namespace": self.namespace,
            "verb": rule["verbs"][0],
            "group": rule["apiGroups"][0],
            "resource": resource,
            "subresource": subresource,
            "name": rule.get("resourceNames", [""])[0],
        }
        review = {"metadata": {}, "spec": {"user": user, "resourceAttributes": attributes}}
        return self.client.create(_ACCESS_REVIEWS, None, review)["status"]["allowed"]

    def _empty(self, namespace):
        """Faster than the namespace controller, and not held up by finalizers or lost nodes."""
        for resource in (*self._crds.resources(), *_BUILT_IN_WORKLOADS, PODS, PVCS, LEASES):
            with suppress(NotFound):
                for item in self.client.list(resource, namespace).items:
                    self._force_delete(resource, item)

    def _discard(self, resource, namespace, name):
        if item := self.client.get(resource, namespace, name):
            self._force_delete(resource, item)

    def _force_delete(self, resource, item):
        metadata = item["metadata"]
        namespace, name = metadata.get("namespace"), metadata["name"]
        with suppress(NotFound, Conflict):
            self.client.delete(resource, namespace, name, uid=metadata["uid"], grace_seconds=0)
            if metadata.get("finalizers") and resource != CRDS:
                self.client.patch(resource, namespace, name, {"metadata": {"finalizers": None}})

    def _describe(self):
        listing = self.kubectl("get", "pods,pvc", "--show-labels", "--request-timeout=10s", check=False)
        logs = [
            f"background process {each.pid}:\n{each.stdout[-2000:]}{each.stderr[-2000:]}" for each in self._background
        ]
        return "\n".join([listing.stdout[:4000] + listing.stderr, *logs])
