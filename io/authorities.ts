import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { SecureContext } from 'node:tls';
import { memoized } from '../core/memoized.ts';
import { InputError, messageOf } from '../core/problems.ts';
import { settingsFor, type Network } from './context.ts';
import { certificatesAt, certificatesIn, filesOf, trustingAlso } from './trust.ts';
import { homeFolder } from './user-folders.ts';

const commonTrust = memoized((_network: Network) => trustingAlso([]));

/** The CAs to trust for a registry, a web server or the proxy before one. */
export function trustFor(host: string, network: Network): SecureContext {
  const { caFile } = settingsFor(host, network);
  const own = [
    ...(caFile === undefined ? [] : readCaFile(caFile, host, network)),
    ...certificatesAt(containerCaFiles(host)),
  ];
  return own.length === 0 ? commonTrust(network) : trustingAlso(own);
}

function readCaFile(file: string, host: string, { root }: Network): string[] {
  const remedy = `Point registries."${host}".caFile at a PEM file with the CA's certificate.`;
  let certificates: string[];
  try {
    certificates = certificatesIn(readFileSync(resolve(root, file)));
  } catch (error) {
    throw new InputError({ file, message: `cannot be read: ${messageOf(error)}`, remedy });
  }
  if (certificates.length === 0) throw new InputError({ file, message: 'holds no certificate', remedy });
  return certificates;
}

function containerCaFiles(host: string): string[] {
  const homes = [join(homeFolder(), '.config/containers'), '/etc/containers', '/etc/docker'];
  return filesOf(homes.map((folder) => join(folder, 'certs.d', host))).filter((file) => file.endsWith('.crt'));
}
