import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from './processes.ts';

const NEW_KEY = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-noenc', '-keyout', 'key.pem'];

/** Both in PEM. */
export type KeyPair = { readonly cert: string; readonly key: string };

export type CertificateRequest = {
  /** DNS names and IP addresses. */
  readonly hosts: readonly string[];
  /** Default: the first host. An empty one gives no subject at all. */
  readonly commonName?: string;
  readonly organizations?: readonly string[];
  readonly days?: number;
  /** Without one, a new key is made. */
  readonly key?: string;
  readonly isCa?: boolean;
  /** Without one, the certificate signs itself. */
  readonly signer?: KeyPair;
};

function subjectOf({ hosts, commonName = hosts[0] ?? 'unnamed', organizations = [] }: CertificateRequest): string {
  const part = (type: string, value: string): string => `/${type}=${value.slice(0, 64).replace(/[/+\\]/g, '\\$&')}`;
  const parts = [...organizations.map((name) => part('O', name)), ...(commonName ? [part('CN', commonName)] : [])];
  return parts.join('') || '/';
}

export async function issueCertificate(request: CertificateRequest): Promise<KeyPair> {
  const { hosts, isCa, signer, key, days = 90 } = request;
  const folder = await mkdtemp(join(tmpdir(), 'bindata-certificate-'));
  const names = hosts.map((host) => `${isIP(host) ? 'IP' : 'DNS'}:${host}`).join(',');
  try {
    if (signer) await writeFile(join(folder, 'signer.pem'), `${signer.cert}\n${signer.key}`);
    if (key) await writeFile(join(folder, 'key.pem'), key);
    const args = [
      ['req', '-x509', '-config', '/dev/null', '-days', String(days), '-subj', subjectOf(request)],
      key ? ['-key', 'key.pem'] : NEW_KEY,
      ['-addext', `basicConstraints=critical,CA:${isCa ? 'TRUE' : 'FALSE'}`],
      names === '' ? [] : ['-addext', `subjectAltName=critical,${names}`],
      signer ? ['-CA', 'signer.pem', '-CAkey', 'signer.pem'] : [],
    ];
    const cert = await run('openssl', args.flat(), { cwd: folder });
    return { cert, key: await readFile(join(folder, 'key.pem'), 'utf8') };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
