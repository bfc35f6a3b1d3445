package dev.singleinstance.contract;

/** What every store, on every server, must do. */
interface AllClauses
        extends ExclusiveClauses,
                WaitingClauses,
                ModeClauses,
                PermitClauses,
                FencingClauses,
                RecordClauses,
                MemberClauses,
                WaveClauses,
                HistoryClauses,
                OperatorClauses {}
