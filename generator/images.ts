import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compareText } from '../core/json/json.ts';
import { unique } from '../core/lists.ts';
import { controllerImageOf, openPayload } from '../core/payload/payload.ts';
import { codeOf, InputError, messageOf } from '../core/problems.ts';

export type ListedImage = { readonly image: string; readonly operators: string[]; readonly controller: boolean };

/** The images of the payload in `folder`, each once, with who needs it. */
export function listImages(folder: string, which: 'all' | 'controller'): ListedImage[] {
  const { index } = openPayload(folder, (file) => readIfThere(join(folder, file)));
  const own = controllerImageOf(index);
  if (which === 'controller' && own === undefined) {
    const remedy = 'Set controller.image in the config, and generate the payload again.';
    throw new InputError({ file: folder, message: 'the payload has no controller', remedy });
  }
  const others = which === 'all' ? index.operators.flatMap(({ images }) => images) : [];
  return unique([...others, ...(own === undefined ? [] : [own])])
    .toSorted(compareText)
    .map((image) => ({
      image,
      operators: index.operators.filter(({ images }) => images.includes(image)).map(({ name }) => name),
      controller: image === own,
    }));
}

function readIfThere(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw new InputError({ file, message: `cannot be read: ${messageOf(error)}`, remedy: 'Check its permissions.' });
  }
}
