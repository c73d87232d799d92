/** Node reads certificates and signs bytes, but cannot issue a certificate. This writes the DER of RFC 5280. */
import { createPrivateKey, createPublicKey, randomBytes, sign } from 'node:crypto';
import type { CertificateMaker } from '../../core/payload/recipe.ts';

export type Signer = { readonly commonName: string; readonly key: Buffer };

const HOUR_MS = 3_600_000;
/** Nothing renews a generated certificate, so it has to outlast the year that charts usually ask for. */
const LIFETIME_MS = 3650 * 24 * HOUR_MS;

function tagged(tag: number, ...content: readonly Uint8Array[]): Buffer {
  const body = Buffer.concat(content);
  const { length } = body;
  const size = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

const hex = (digits: string): Buffer => Buffer.from(digits, 'hex');
const sequence = (...items: readonly Uint8Array[]): Buffer => tagged(0x30, ...items);
const oid = (encoded: string): Buffer => tagged(0x06, hex(encoded));
const TRUE = hex('0101ff');

const OIDS = {
  commonName: oid('550403'),
  keyUsage: oid('551d0f'),
  subjectAltName: oid('551d11'),
  basicConstraints: oid('551d13'),
  extendedKeyUsage: oid('551d25'),
  serverAuth: oid('2b06010505070301'),
  clientAuth: oid('2b06010505070302'),
};

const SIGNATURES: Readonly<Record<string, Buffer>> = {
  rsa: sequence(oid('2a864886f70d01010b'), hex('0500')),
  ec: sequence(oid('2a8648ce3d040302')),
  ed25519: sequence(oid('2b6570')),
};

/** Digital signature and key encipherment, and for a CA the signing of certificates. */
const KEY_USAGE = { leaf: hex('030205a0'), ca: hex('030202a4') };

const nameOf = (commonName: string): Buffer =>
  sequence(tagged(0x31, sequence(OIDS.commonName, tagged(0x0c, Buffer.from(commonName)))));

function timeOf(ms: number): Buffer {
  const stamp = new Date(ms).toISOString().replace(/[-:T]|\.\d+/g, '');
  return stamp < '2050' ? tagged(0x17, Buffer.from(stamp.slice(2))) : tagged(0x18, Buffer.from(stamp));
}

/** Node writes an IPv6 address of a certificate with all its eight groups. */
function addressOf(address: string): Buffer {
  if (!address.includes(':')) return Buffer.from(address.split('.').map(Number));
  return Buffer.concat(address.split(':').map((group) => hex(group.padStart(4, '0'))));
}

function extensionsOf({ dnsNames, addresses, isCa }: CertificateMaker): Buffer {
  const names = [
    ...dnsNames.map((name) => tagged(0x82, Buffer.from(name))),
    ...addresses.map((address) => tagged(0x87, addressOf(address))),
  ];
  return sequence(
    sequence(OIDS.keyUsage, TRUE, tagged(0x04, isCa ? KEY_USAGE.ca : KEY_USAGE.leaf)),
    sequence(OIDS.extendedKeyUsage, tagged(0x04, sequence(OIDS.serverAuth, OIDS.clientAuth))),
    sequence(OIDS.basicConstraints, TRUE, tagged(0x04, isCa ? sequence(TRUE) : sequence())),
    ...(names.length > 0 ? [sequence(OIDS.subjectAltName, tagged(0x04, sequence(...names)))] : []),
  );
}

/** Both keys are private keys in PEM, and so is the result. */
export function issueCertificate(subject: CertificateMaker, key: Buffer, signer: Signer): string {
  const signingKey = createPrivateKey(signer.key);
  const algorithm = SIGNATURES[signingKey.asymmetricKeyType ?? ''] ?? sequence();
  const content = sequence(
    tagged(0xa0, hex('020102')),
    tagged(0x02, hex('01'), randomBytes(16)),
    algorithm,
    nameOf(signer.commonName),
    // The API server's clock may be behind ours.
    sequence(timeOf(Date.now() - HOUR_MS), timeOf(Date.now() + LIFETIME_MS)),
    nameOf(subject.commonName),
    createPublicKey(key).export({ type: 'spki', format: 'der' }),
    tagged(0xa3, extensionsOf(subject)),
  );
  const signature = sign(signingKey.asymmetricKeyType === 'ed25519' ? null : 'sha256', content, signingKey);
  const der = sequence(content, algorithm, tagged(0x03, hex('00'), signature));
  return `-----BEGIN CERTIFICATE-----\n${der.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----\n`;
}
