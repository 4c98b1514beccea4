"""The key that a cluster's members know each other by, and how it reaches them."""

import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from distributed import Security


@dataclass(frozen=True)
class Keys:
    """One self-signed key for all roles, made for one job, so that only its holders can connect."""

    key: str = field(repr=False)
    certificate: str = field(repr=False)

    @classmethod
    def new(cls) -> Self:
        """Dask's own certificate starts now, so a node whose clock is behind would refuse it."""
        from cryptography import x509
        from cryptography.hazmat.primitives import hashes, serialization
        from cryptography.hazmat.primitives.asymmetric import ec

        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "gq_dist")])
        certificate = (
            x509.CertificateBuilder()
            .subject_name(name)
            .issuer_name(name)
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + timedelta(days=365))
            .sign(key, hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        return cls(key.private_bytes(pem, *plain).decode(), certificate.public_bytes(pem).decode())

    def dask_settings(self) -> dict[str, object]:
        settings: dict[str, object] = {"require-encryption": True, "tls.ca-file": self.certificate}
        for role in "client", "scheduler", "worker":
            settings |= {f"tls.{role}.key": self.key, f"tls.{role}.cert": self.certificate}
        return {f"distributed.comm.{name}": value for name, value in settings.items()}

    def security(self) -> "Security":
        texts = {"tls_ca_file": self.certificate}
        for role in "client", "scheduler", "worker":
            texts |= {f"tls_{role}_key": self.key, f"tls_{role}_cert": self.certificate}
        from distributed import Security

        return Security(require_encryption=True, **texts)


@dataclass(frozen=True)
class Invitation:
    """All that a worker on another machine needs in order to join."""

    address: str
    keys: Keys
    build: str
    processes: int
    interface: str | None = None

    def text(self) -> str:
        return json.dumps(asdict(self))

    def write(self, path: Path) -> None:
        path.touch(mode=0o600, exist_ok=False)
        path.write_text(self.text())

    @classmethod
    def parse(cls, text: str) -> Self:
        stored = json.loads(text)
        return cls(**stored | {"keys": Keys(**stored["keys"])})
