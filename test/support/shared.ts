import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

export const ROOT = resolve(import.meta.dirname, '../..');

/** The options of a test that only `make soak` runs, so that CI stays short. */
export const SOAK_ONLY = { tags: ['soak'] };

/** All cases of a table in `make soak`, and the first few in `make test`. */
export const sampled = <T>(count: number, cases: T[]) => (process.env['BINDATA_SOAK'] ? cases : cases.slice(0, count));

/** Other projects' manifests. They are not part of this repository; tests that need them skip without them. */
export const SHARED = resolve(process.env['BINDATA_SHARED'] ?? resolve(ROOT, '../shared'));
export const hasShared = existsSync(resolve(SHARED, 'corpus'));

if (!hasShared) console.warn(`Skipping the tests that read ${SHARED}, which is absent.`);
