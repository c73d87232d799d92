import { compareText } from '../core/json/json.ts';
import { unique } from '../core/lists.ts';
import { controllerImageOf } from '../core/payload/payload.ts';
import { readPayload } from '../io/payload-folder.ts';
import { requireController } from './controller.ts';

export type ListedImage = { readonly image: string; readonly operators: string[]; readonly controller: boolean };

/** The images of the payload in `folder`, each once, with who needs it. */
export function listImages(folder: string, which: 'all' | 'controller'): ListedImage[] {
  const { index } = readPayload(folder);
  const own = which === 'controller' ? requireController(index, folder) : controllerImageOf(index);
  const others = which === 'all' ? index.operators.flatMap(({ images }) => images) : [];
  return unique([...others, ...(own === undefined ? [] : [own])])
    .toSorted(compareText)
    .map((image) => ({
      image,
      operators: index.operators.filter(({ images }) => images.includes(image)).map(({ name }) => name),
      controller: image === own,
    }));
}
