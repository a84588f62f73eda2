"""Files of API objects, read and written as kubectl does."""

from kubectl_kruise.formats.manifests.documents import load_documents
from kubectl_kruise.formats.manifests.files import objects_in, read_documents, read_objects, source_name
from kubectl_kruise.formats.manifests.yaml_writer import dump_yaml

__all__ = ["dump_yaml", "load_documents", "objects_in", "read_documents", "read_objects", "source_name"]
