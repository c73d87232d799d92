import type { JsonObject } from '../../core/json/json.ts';
import type { Report } from '../../core/generated/report.ts';

/** For shields.io's endpoint badge, which knows the levels as colours. */
export function badgeOf({ crds: [largest] }: Report): JsonObject {
  const kibibytes = (largest?.bytes ?? 0) / 1024;
  return {
    schemaVersion: 1,
    label: 'largest CRD',
    message: largest ? `${kibibytes.toFixed(kibibytes < 10 ? 1 : 0)} KiB` : 'none',
    color: largest?.level ?? 'lightgrey',
  };
}
