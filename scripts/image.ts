import { join } from 'node:path';
import { controllerImageOf } from '../core/payload/payload.ts';
import { buildImage, findContainerEngine } from './container-engine.ts';
import { readIndex, ROOT, runScript } from './program.ts';

await runScript(async () => {
  const image = process.argv[2] || controllerImageOf(readIndex(join(ROOT, 'bindata')));
  if (!image) throw new Error('The image has no name. Set controller.image in bindata.yaml, or pass IMAGE=name:tag.');
  await buildImage(findContainerEngine(), ROOT, image);
});
