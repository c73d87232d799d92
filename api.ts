// The package's public interface. Neither function prints or exits: expected failures are thrown as a ProblemError.
export { generate, type GenerateOptions, type GenerateResult } from './generator/generate.ts';
export { report, type Report, type ReportOptions } from './report/report.ts';
export { ProblemError, type Problem } from './core/problems.ts';
export type { Config } from './core/generated/config.ts';
export type { PayloadIndex } from './core/generated/index.ts';
