import { readdirSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createSecureContext, rootCertificates, type SecureContext, type SecureContextOptions } from 'node:tls';
import { unique } from '../core/lists.ts';
import { codeOf } from '../core/problems.ts';
import { ignoringErrors, readIfAble, statOf } from './files.ts';

/** Where Go looks. The first file that exists counts, and all of the folders. */
const SYSTEM_FILES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const SYSTEM_FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

const CERTIFICATE = /-----BEGIN ((?:TRUSTED |X509 )?CERTIFICATE)-----[^-]+-----END \1-----/g;

export type ClientCertificate = Pick<SecureContextOptions, 'cert' | 'key'>;

/** One by one, since OpenSSL would not read on after a damaged one. */
export function certificatesIn(pem: Buffer | string | undefined): string[] {
  return pem?.toString().match(CERTIFICATE) ?? [];
}

export function certificatesAt(files: readonly (string | undefined)[]): string[] {
  const real = files.flatMap((file) => (file && ignoringErrors(() => realpathSync.native(file))) || []);
  return unique(real).flatMap((file) => certificatesIn(readIfAble(file)));
}

export function filesOf(folders: readonly string[]): string[] {
  return folders
    .flatMap((folder) => ignoringErrors(() => readdirSync(folder).map((name) => join(folder, name))) ?? [])
    .filter((file) => statOf(file)?.isFile());
}

/** The CAs of this machine, as kubectl and crane find them on Linux. */
export function systemAuthorities(env: NodeJS.ProcessEnv): string[] {
  const file = env['SSL_CERT_FILE'] || SYSTEM_FILES.find((one) => statOf(one));
  const folders = env['SSL_CERT_DIR'] ? env['SSL_CERT_DIR'].split(delimiter) : SYSTEM_FOLDERS;
  return certificatesAt([file, ...filesOf(folders)]);
}

/** Trusts these CAs alone. As in Go, each is an anchor, whether or not it has signed itself. */
export function trustingOnly(authorities: readonly string[], client: ClientCertificate = {}): SecureContext {
  return createSecureContext({ ...client, ca: [...authorities], allowPartialTrustChain: true });
}

/** Trusts these CAs beside those of the machine and of Node. */
export function trustingAlso(authorities: readonly string[], client: ClientCertificate = {}): SecureContext {
  const secure = createSecureContext({ ...client, allowPartialTrustChain: true });
  const bodyOf = (pem: string): string => pem.replace(/\s/g, '');
  const extra = certificatesAt([process.env['NODE_EXTRA_CA_CERTS']]);
  const added = new Map([...authorities, ...systemAuthorities(process.env), ...extra].map((pem) => [bodyOf(pem), pem]));
  // Parsing a certificate is slow, and most of the machine's are Node's too.
  for (const pem of rootCertificates) added.delete(bodyOf(pem));
  // The option `ca` would replace what Node trusts, which flags such as --use-system-ca have a say in.
  const store = secure.context as { addCACert: (pem: string) => void };
  for (const pem of added.values()) store.addCACert(pem);
  return secure;
}

/** The other side's certificate was refused. */
export function isDistrust(error: unknown): boolean {
  return /^(?!ERR_SSL_).*(CERT|SIGNATURE|ISSUER)|^INVALID_(CA|PURPOSE)$/.test(codeOf(error) ?? '');
}
