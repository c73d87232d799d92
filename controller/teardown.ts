import { FailedError } from '../core/problems.ts';
import { apply } from './apply/apply.ts';
import type { Tools } from './apply/step.ts';
import type { Result, Step } from './model/step.ts';
import type { Removal } from './plan/uninstall.ts';

type OnResult = (result: Result) => void;

/** Goes on past an object that may not be deleted, and then fails with all such. */
export async function applyDeletions(
  { objects, refusals }: Pick<Removal, 'objects' | 'refusals'>,
  installation: string,
  tools: Tools,
  onResult: OnResult,
): Promise<void> {
  const results = await apply(objects, tools, onResult);
  const refused = [...refusals, ...results.flatMap(({ failure }) => failure?.message ?? [])];
  const remedy = `Run "bindata uninstall ${installation}" with an account that may delete it.`;
  if (refused.length > 0) throw new FailedError(refused.map((message) => ({ message, remedy })));
}

export async function tearDown(
  removal: Removal,
  installation: string,
  tools: Tools,
  onResult: OnResult,
): Promise<void> {
  await applyDeletions(removal, installation, tools, onResult);
  await apply(removal.records, tools, onResult);
}

export const isRemoval = ({ step, failure }: Result<Step>): boolean =>
  !failure && (step.action === 'delete' || step.action === 'deleteCrd');
