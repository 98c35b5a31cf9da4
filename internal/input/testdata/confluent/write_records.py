"""Write records.json: what Confluent's own serializers produce, and what their registry then holds.

Needs: pip install 'confluent-kafka[avro,json,protobuf,schemaregistry]' grpcio-tools
"""

import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
# Imported by name, so that the linters need none of it.
serialization, registry, avro, json_schema, protobuf, mock = (
    importlib.import_module("confluent_kafka." + name)
    for name in ["serialization", "schema_registry"]
    + [
        "schema_registry." + name
        for name in (
            "avro",
            "json_schema",
            "protobuf",
            "_sync.mock_schema_registry_client",
        )
    ]
)
AVRO = {
    "type": "record",
    "name": "Edge",
    "namespace": "my-app.db",
    "fields": [{"name": "src", "type": "long"}, {"name": "dst", "type": "long"}],
}


def compile_protos() -> Any:
    library, out = Path(str(registry.__file__)).parent, tempfile.mkdtemp()
    sys.path[:0] = [out, str(library)]
    built_in = importlib.import_module(
        "google.protobuf.descriptor_pb2"
    ).FileDescriptorSet()
    for name in (
        "google.protobuf.descriptor_pb2",
        "confluent.meta_pb2",
        "confluent.type.decimal_pb2",
    ):
        built_in.file.add().ParseFromString(
            importlib.import_module(name).DESCRIPTOR.serialized_pb
        )
    for name in ("struct", "timestamp", "wrappers"):
        built_in.file.add().ParseFromString(
            importlib.import_module(
                f"google.protobuf.{name}_pb2"
            ).DESCRIPTOR.serialized_pb
        )
    Path(out, "set").write_bytes(built_in.SerializeToString())
    protoc = [
        sys.executable,
        "-m",
        "grpc_tools.protoc",
        f"-I{HERE}",
        f"--descriptor_set_in={out}/set",
        f"--python_out={out}",
    ]
    subprocess.run([*protoc, "account.proto", "events.proto"], check=True)
    return importlib.import_module("events_pb2")


def main() -> None:
    events, client = compile_protos(), mock.MockSchemaRegistryClient({"url": "mock://"})
    post = {
        "by": {"id": 2**64 - 1},
        "dst": ["bo", "cy"],
        "time": {"seconds": 1772366401},
        "id": {"value": "p1"},
    }
    post |= {
        "weight": {"value": b"\x00\xfa", "scale": 2},
        "votes": {"up": 3},
        "extra": {"lang": "en"},
    }
    values = {
        "edge": events.Edge(
            src=9007199254740993, dst=-7, weight=0.5, id=3, time=1772366401
        ),
        "zeros": events.Edge(dst=5),
        "to-zero": events.Edge(src=5),
        "erase-zero": events.Edge(op="ERASE"),
        "post": events.Feed.Post(**post),
        "login": events.Feed.Login(user="ada"),
        "avro": {"src": -62, "dst": 2},  # begins with the byte of {
        "json": {"src": "ada", "dst": "bo"},
    }
    records = []
    for where in (
        registry.prefix_schema_id_serializer,
        registry.header_schema_id_serializer,
    ):
        conf = {
            "schema.id.serializer": where,
            "subject.name.strategy": registry.topic_subject_name_strategy,
        }
        for name, value in values.items():
            if name == "avro":
                serializer = avro.AvroSerializer(client, json.dumps(AVRO), conf=conf)
            elif name == "json":
                serializer = json_schema.JSONSerializer(
                    '{"title":"Edge","type":"object"}', client, conf=conf
                )
            else:
                serializer = protobuf.ProtobufSerializer(type(value), client, conf)
            headers: list[tuple[str, bytes]] = []
            topic = name if isinstance(value, dict) else "events"
            key, data = (
                serializer(
                    value, serialization.SerializationContext(topic, part, headers)
                )
                for part in ("key", "value")
            )
            records.append(
                {
                    "name": name,
                    "key": key.hex(),
                    "value": data.hex(),
                    "headers": {k: v.hex() for k, v in headers},
                }
            )
    answers = {}
    for subject in sorted(client.get_subjects()):
        found = client.get_latest_version(subject)
        for path in (
            f"/schemas/ids/{found.schema_id}",
            f"/schemas/guids/{found.guid}",
            f"/subjects/{subject}/versions/{found.version}",
        ):
            answers[path] = found.schema.to_dict() | {
                "schemaType": found.schema.schema_type
            }
    (HERE / "records.json").write_text(
        json.dumps({"records": records, "registry": answers}, indent=1) + "\n"
    )


if __name__ == "__main__":
    main()
