import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { controllerName } from '../core/names.ts';
import { controllerImageOf } from '../core/payload/payload.ts';
import { applyInstall } from './cluster/controller-pod.ts';
import { temporaryFolder } from './cluster/processes.ts';
import { buildImage, findContainerEngine } from './container-engine.ts';
import { PROGRAM, readIndex, ROOT, runScript, show } from './program.ts';

const CERT_MANAGER = 'https://github.com/cert-manager/cert-manager/releases/download/v1.19.1/cert-manager.yaml';
/** The example operators' images do not exist. This payload's operator runs, and serves a webhook. */
const CONFIG = join(ROOT, 'test/kind/bindata.yaml');

type Command = (...args: string[]) => Promise<void>;

/** Resolves to the path of the image's archive. */
async function build(engine: string, folder: string, payload: string): Promise<string> {
  await show(PROGRAM, ['generate', '--config', CONFIG, '--output', payload]);
  cpSync(PROGRAM, join(folder, 'out/bindata.js'));
  const image = controllerImageOf(readIndex(payload)) ?? '';
  await buildImage(engine, folder, image);
  const archive = join(folder, 'image.tar');
  await show(engine, ['save', '--output', archive, image]);
  return archive;
}

async function install(kubectl: Command, payload: string): Promise<void> {
  const { name, namespace } = readIndex(payload);
  await kubectl('apply', '--server-side', '-f', CERT_MANAGER);
  await kubectl('-n', 'cert-manager', 'wait', '--for=condition=Available', '--timeout=5m', 'deployment', '--all');
  await applyInstall((args) => kubectl(...args), payload);
  try {
    await kubectl('wait', '--for=condition=Ready', '--timeout=5m', `installations.bindata.dev/${name}`);
  } finally {
    await kubectl('get', 'installations.bindata.dev', name, '-o', 'yaml');
    await kubectl('-n', namespace, 'get', 'pods,events');
    await kubectl('-n', namespace, 'logs', `deployment/${controllerName(name)}`);
  }
}

await runScript(async () => {
  const engine = findContainerEngine();
  const folder = temporaryFolder('bindata-kind-');
  const payload = join(folder.path, 'bindata');
  const env = { KUBECONFIG: join(folder.path, 'kubeconfig'), KIND_EXPERIMENTAL_PROVIDER: basename(engine) };
  const kind: Command = (...args) => show('kind', [...args, '--name', `bindata-e2e-${process.pid}`], { env });

  const archive = await build(engine, folder.path, payload);
  await kind('create', 'cluster', '--wait', '5m');
  try {
    await kind('load', 'image-archive', archive);
    await install((...args) => show('kubectl', args, { env }), payload);
  } finally {
    await kind('delete', 'cluster');
    folder.remove();
  }
});
