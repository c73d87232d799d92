import validVersion from 'semver/functions/valid.js';
import type { PayloadIndex } from '../../core/generated/index.ts';
import type { Problem } from '../../core/problems.ts';
import { withThreeNumbers } from '../../core/ranges.ts';

/** Helm and OLM take only semantic versions. */
export function semanticVersionOf({ version }: PayloadIndex): { version: string; warnings: Problem[] } {
  const whole = withThreeNumbers(version).replace(/^v/, '');
  if (validVersion(whole)) return { version: whole, warnings: [] };
  const standIn = `0.0.0-v${version.replace(/[^\da-z]+/gi, '-')}`;
  const message = `the payload's version is not a semantic version, so the package has ${standIn}`;
  return {
    version: standIn,
    warnings: [{ message, remedy: 'To have updates in order, generate with --version 1.0.0.' }],
  };
}
