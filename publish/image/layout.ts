/** The folder of `--oci-layout`. It lists one image and nothing else, since only then does `crane push` take it as it is. */
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fields, listOf, text, withDefault } from '../../core/json/view.ts';
import { InputError } from '../../core/problems.ts';
import { readIfAble, statOf, writingTo } from '../../io/files.ts';
import type { Content, ContentSource } from '../../oci/content.ts';
import { Copier } from '../../oci/copy.ts';
import { blobPath, Layout } from '../../oci/layout.ts';
import { jsonIn } from '../../oci/manifest.ts';
import { PAYLOAD_DIGEST } from './image.ts';

const indexView = fields({ manifests: listOf(fields({ digest: withDefault(text, '') })) });

/** An earlier image of ours is replaced. Anything else would be lost with the index. */
export function refuseOtherFolder(folder: string): void {
  if (!existsSync(folder)) return;
  const refuse = (message: string): never => {
    throw new InputError({ file: folder, message, remedy: 'Name a new or empty folder.' });
  };
  const isOfLayout = (name: string): boolean => /^(blobs|oci-layout|index\.json|\..*)$/.test(name);
  if (!statOf(folder)?.isDirectory() || !readdirSync(folder).every(isOfLayout)) refuse('is not an OCI layout');
  const index = readIfAble(join(folder, 'index.json'));
  const isOurs = (digest: string): boolean => !!readIfAble(join(folder, blobPath(digest)))?.includes(PAYLOAD_DIGEST);
  if (index && !index.includes('"manifests"')) refuse('is not an OCI layout');
  if (!indexView(index && jsonIn(index)).manifests.every(({ digest }) => isOurs(digest))) refuse('holds other images');
}

export function writeLayout(folder: string, source: ContentSource, image: Content, tag: string): Promise<void> {
  const layout = new Layout(folder);
  return writingTo(folder, async () => {
    await new Copier().copy({ source, sink: layout.repository() }, image, tag);
    for (const [file, content] of layout.files()) writeFileSync(join(folder, file), content);
  });
}
