-- Every instance runs this at start-up, so it must be repeatable.
create table if not exists payment (order_id bigint not null, cents bigint not null);

create table if not exists booking (room bigint not null, first_night date not null, last_night date not null);

create table if not exists report (name varchar(100) primary key, body varchar(10000) not null, fence bigint not null);
insert into report select 'sales', '', 0 where not exists (select 1 from report where name = 'sales');
