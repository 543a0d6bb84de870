"""A self-signed certificate. It is kept, so that a browser that has accepted it need not ask again."""

import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from platformdirs import user_state_path

from lipvox.apps.web.guard import own_names
from lipvox.storage import locked, write_bytes
from lipvox_hw.errors import LipvoxError

_LIFE = timedelta(days=800)  # Apple's systems refuse more than 825


def tls(path: Path | None) -> tuple[ssl.SSLContext, str]:
    """From a PEM file with a certificate and its key, or lipvox's own. Also gives the SHA-256 fingerprint."""
    path, context = path or _own(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(path)
        certificate = x509.load_pem_x509_certificate(path.read_bytes())
    except OSError, ValueError:
        raise LipvoxError(f"{path}: is no readable PEM file with both a certificate and its key") from None
    return context, certificate.fingerprint(hashes.SHA256()).hex(" ").upper()


def _own() -> Path:
    path, now = user_state_path("lipvox", ensure_exists=True) / "serve.pem", datetime.now(UTC)
    with locked(path):
        with suppress(OSError, ValueError):
            if x509.load_pem_x509_certificate(path.read_bytes()).not_valid_after_utc > now + timedelta(
                days=30
            ):
                return path
        key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=lipvox")
        names = [x509.DNSName(each) for each in own_names() if each.isascii()]
        certificate = (
            x509.CertificateBuilder(
                name,
                name,
                key.public_key(),
                x509.random_serial_number(),
                now - timedelta(days=1),
                now + _LIFE,
            )
            .add_extension(x509.SubjectAlternativeName(names), critical=False)
            .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .sign(key, hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        path.touch(0o600)  # what replaces it keeps its mode
        write_bytes(path, certificate.public_bytes(pem) + secret)
    return path
