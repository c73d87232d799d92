import { readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { rootCertificates } from 'node:tls';
import { InputError, messageOf } from '../core/problems.ts';
import { settingsFor, type Network } from './context.ts';
import { ignoringErrors, readIfAble } from './files.ts';

/** The CAs to trust for a host. Undefined leaves Node's own choice. A list replaces it, so it repeats Node's. */
export function authoritiesFor(host: string, network: Network): string[] | undefined {
  const { caFile } = settingsFor(host, network);
  const own = [
    ...(caFile === undefined ? [] : [readCaFile(caFile, host, network)]),
    ...readExisting([...containerCaFiles(host), process.env['SSL_CERT_FILE']]),
  ];
  if (own.length === 0) return undefined;
  return [...own, ...rootCertificates, ...readExisting([process.env['NODE_EXTRA_CA_CERTS']])];
}

function readCaFile(file: string, host: string, { root }: Network): string {
  const remedy = `Point registries."${host}".caFile at a PEM file with the CA's certificate.`;
  let text: string;
  try {
    text = readFileSync(resolve(root, file), 'utf8');
  } catch (error) {
    throw new InputError({ file, message: `cannot be read: ${messageOf(error)}`, remedy });
  }
  if (!text.includes('BEGIN CERTIFICATE')) throw new InputError({ file, message: 'holds no certificate', remedy });
  return text;
}

function containerCaFiles(host: string): string[] {
  return [join(homedir(), '.config/containers'), '/etc/containers', '/etc/docker']
    .map((folder) => join(folder, 'certs.d', host))
    .flatMap((folder) => ignoringErrors(() => readdirSync(folder).map((name) => join(folder, name))) ?? [])
    .filter((file) => file.endsWith('.crt'));
}

function readExisting(files: readonly (string | undefined)[]): string[] {
  return files.flatMap((file) => (file && readIfAble(file)?.toString()) || []);
}
