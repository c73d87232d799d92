import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT, show } from './program.ts';

const ENGINES = ['docker', 'podman'];

/** A client is often installed where no engine runs, so only an answer to `info` counts. */
export function findContainerEngine(): string {
  // Kubebuilder's Makefiles use the first name, and many others the second.
  const chosen = process.env['CONTAINER_TOOL'] || process.env['CONTAINER_ENGINE'];
  const candidates = chosen ? [chosen] : ENGINES;
  const engine = candidates.find((name) => spawnSync(name, ['info'], { timeout: 60_000 }).status === 0);
  if (engine) return engine;
  const tried = candidates.map((name) => `"${name} info"`).join(' and ');
  throw new Error(
    `This needs a container engine, and ${tried} failed.\n` +
      '  Start Docker or Podman. "make demo" and "make test" work without one.',
  );
}

/** `context` holds out/bindata.js and bindata/. */
export function buildImage(engine: string, context: string, image: string): Promise<void> {
  return show(engine, ['build', '--file', join(ROOT, 'Dockerfile'), '--tag', image, context]);
}
