-- Every instance runs this at start-up, so it must be repeatable.
create table if not exists payment (order_id bigint not null, cents bigint not null);

create table if not exists booking (room bigint not null, first_night date not null, last_night date not null);

create table if not exists report (name varchar(100) primary key, body varchar(10000) not null, fence bigint not null);
insert into report select 'sales', '', 0 where not exists (select 1 from report where name = 'sales');

create table if not exists account (id bigint primary key, cents bigint not null);
-- No unique key, so that the tests would see an account that is billed twice. Give a real table one.
create table if not exists invoice (
    account_id bigint not null,
    night timestamp with time zone not null,
    cents bigint not null check (cents >= 0)
);

-- These two lack a unique key for the same reason.
create table if not exists statement (tenant varchar(512) not null, due timestamp with time zone not null);
create table if not exists interest (
    deposit_id bigint not null,
    night timestamp with time zone not null,
    cents bigint not null check (cents >= 0)
);
create table if not exists deposit (id bigint primary key, cents bigint not null);

create table if not exists customer_order (id bigint primary key, remind_at timestamp with time zone not null, state varchar(10) not null);
create table if not exists reminder (order_id bigint not null, sent_at timestamp with time zone not null);

create table if not exists wallet (id bigint primary key, cents bigint not null);
create table if not exists closed_month (name varchar(7) not null);
create table if not exists export (tenant varchar(512) not null);
