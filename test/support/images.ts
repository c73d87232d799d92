import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { startRegistry, type Registry } from '../../scripts/cluster/registry.ts';
import { bindata, run, scratch, type RunOptions } from './cli.ts';
import { tarOf } from './sources.ts';

const registries: Registry[] = [];
afterAll(() => Promise.all(registries.map((registry) => registry.stop())));

export async function openRegistry() {
  const registry = await startRegistry();
  registries.push(registry);
  /** The requests that it has answered since the last call, as `METHOD path`. */
  let seen = 0;
  const requests = () => {
    const all = [...readFileSync(registry.log, 'utf8').matchAll(/"([A-Z]+ \/v2\/\S*)/g)].map(([, request]) => request!);
    return all.slice(seen, (seen = all.length));
  };
  return { ...registry, requests };
}

export async function succeed(running: ReturnType<typeof run>) {
  const { code, stdout, stderr } = await running;
  expect(code, stderr).toBe(0);
  return stdout.trim();
}

export const crane = (...args: string[]) => succeed(run('crane', args));
export const printed = (args: string[], options?: RunOptions) => succeed(bindata(args, options));

/** Pushes an image of one layer, and gives its name with its digest. */
export async function pushImage(name: string, files: Parameters<typeof tarOf>[0] = { name }) {
  return crane('append', '--new_layer', join(scratch({ layer: await tarOf(files) }), 'layer'), '--new_tag', name);
}

/** An index of two platforms, each of which starts /nodejs/bin/node, as the default base does. */
export async function pushIndex(name: string) {
  const parts = await Promise.all(
    ['amd64', 'arm64'].map(async (architecture) => {
      const image = await pushImage(`${name}-${architecture}`);
      return crane('mutate', image, `--set-platform=linux/${architecture}`, '--entrypoint=/nodejs/bin/node');
    }),
  );
  return crane('index', 'append', ...parts.flatMap((part) => ['--manifest', part]), '--tag', name);
}

/** A proxy that is not there keeps cosign from asking Sigstore's own servers. */
export const COSIGN_ENV = { COSIGN_PASSWORD: '', HTTPS_PROXY: 'http://127.0.0.1:1', NO_PROXY: '127.0.0.1' };

export async function newSigner() {
  const folder = scratch();
  const cosign = (...args: string[]) => run('cosign', args, { cwd: folder, env: { ...COSIGN_ENV, HOME: folder } });
  await succeed(cosign('generate-key-pair'));
  return {
    key: join(folder, 'cosign.pub'),
    sign: (image: string, ...flags: string[]) =>
      succeed(cosign('sign', '--key=cosign.key', '--use-signing-config=false', '--tlog-upload=false', ...flags, image)),
    verifies: async (image: string, ...flags: string[]) =>
      (await cosign('verify', '--key=cosign.pub', '--insecure-ignore-tlog', ...flags, image)).code === 0,
  };
}
