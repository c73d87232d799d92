import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, startDaemon, temporaryFolder } from './processes.ts';

export type Registry = { readonly host: string; readonly log: string; readonly stop: () => Promise<void> };

/** The real registry on loopback, without TLS or a password. */
export async function startRegistry(): Promise<Registry> {
  const [host, folder] = [`127.0.0.1:${await freePort()}`, temporaryFolder('bindata-registry-')];
  const [config, log] = ['config.yaml', 'log'].map((name) => join(folder.path, name)) as [string, string];
  const storage = { filesystem: { rootdirectory: join(folder.path, 'data') } };
  writeFileSync(config, JSON.stringify({ version: 0.1, log: { level: 'error' }, storage, http: { addr: host } }));
  const daemon = startDaemon('docker-registry', ['serve', config], log);
  await daemon.until(async () => (await fetch(`http://${host}/v2/`)).ok);
  return { host, log, stop: () => daemon.stop().then(() => folder.remove()) };
}
