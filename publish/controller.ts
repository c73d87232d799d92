import type { PayloadIndex } from '../core/generated/index.ts';
import { controllerImageOf } from '../core/payload/payload.ts';
import { InputError } from '../core/problems.ts';

export const REGENERATE = 'Run "bindata generate" to write the payload again.';

/** For a command that has nothing to do without a controller. `folder` holds the payload. */
export function requireController(index: PayloadIndex, folder: string): string {
  const image = controllerImageOf(index);
  if (image !== undefined) return image;
  const remedy = 'Set controller.image in the config, and generate the payload again.';
  throw new InputError({ file: folder, message: 'the payload has no controller', remedy });
}
